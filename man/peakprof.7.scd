peakprof(7)

# NAME

peakprof - find the worst iteration of code that has a deadline

# SYNOPSIS

```
#include <peakprof.h>

peakprof_region *step = peakprof_region_get("step");
for (;;) {
    peakprof_region_begin(step);
    peakprof_tag_int("mode", mode);
    control_step();
    peakprof_region_end(step);
}
```

*cc -g* app.c *-lpeakprof* && ./a.out && *peakprof-report*

# DESCRIPTION

A _region_ is a named stretch of code, and an _iteration_ is one pass through
it, numbered from 0 on each thread. peakprof keeps figures over all iterations,
and keeps the costliest ones, the _peaks_, whole: with their tags and call
stack. A run leaves a _capture_, which *peakprof-report*(1) reads.

A _job_ is an iteration that is suspended, overlaps others or moves between
threads, such as a request or a coroutine: see *peakprof_job_begin*, *\_leave*,
*\_enter* and *\_end*. A region's jobs are numbered as they begin, over all
threads. A peak's _parts_ are the regions that lay directly inside it.

The header _peakprof.h_ states the contract of each function.

# BACKENDS

*valgrind*
	Counts instructions exactly and repeatably, and gives each peak a call
	tree. The program restarts itself under peakprof's Valgrind tool.

*papi*
	Counts cycles, instructions or other events with the hardware's counters.
	Where PAPI cannot, it says so and uses *perf*, or else the clock. On a hybrid
	processor, an iteration that leaves PAPI's kind of core is counted as lost.

*perf*
	Counts cycles and instructions through the kernel's perf_event itself, on any
	processor that the kernel knows, and sums them over the kinds of core.

*clock*
	Measures elapsed nanoseconds.

# ENVIRONMENT

Settings are read at the first call. Outer blanks are ignored, as is the letter
case of keywords, and an empty value means unset. A switch takes 1, on, yes or
true, and their opposites; it is off unless its entry says otherwise. A *PEAKPROF\_* variable
that is no setting gets a warning with the nearest name.

## What is measured

*PEAKPROF_BACKEND*
	*valgrind*, *papi*, *perf*, *clock*, *off* or *auto*. The default, *auto*, takes
	Valgrind when already under it, else PAPI if it can count cycles, else
	*perf*, else the clock. On a hybrid processor *perf* comes before PAPI.

*PEAKPROF_STRICT*
	A switch: exit with status 2 at start-up rather than fall back.

*PEAKPROF_WARMUP*
	How many first iterations are left out of the figures and reported apart.
	Default: 0.

*PEAKPROF_BUDGET*
	Count the iterations over a limit, as in
	*step=250us,step=40000instructions*, and keep those furthest over it. With
	*block=20us/frames*, the limit is for each unit of the tag _frames_.

*PEAKPROF_CASE*
	The test that the process belongs to, by which *check* and *compare* pair
	it. By default, its program's name and a digest of its arguments. Processes
	that are given the same name are judged as one.

## What is kept

*PEAKPROF_PEAKS*
	Peaks for each region and thread, from 1 to 1,000. Default: 5.

*PEAKPROF_KEEP*
	Up to 1,024 iterations to keep whole, whatever their cost, as in
	*step:412,step@control:7*, where _control_ is a thread. Any byte of a name
	may be written as \\xNN, such as \\x2c for a comma.

*PEAKPROF_LOG*
	Keep the cost and tags of the last N iterations of each region and thread,
	up to 10,000,000. Default: 0.

## Where it goes

*PEAKPROF_OUTPUT*
	The capture's path. *%p* stands for the process id, *%h* for the host and
	*%q{VAR}* for a variable. A run replaces the captures of earlier runs; where
	its own or an overlapping run has the path, a process appends its id.
	Default: _peakprof.out.%p_.

*PEAKPROF_RUN*
	A name that the processes of one run share, from which its id is made.
	*peakprof-run* sets a new one. Without it, a run is an MPI launch, a Slurm
	step, or else a process and its forks.

*PEAKPROF_LIVE_DIR*
	Where the capture's live file is while the program runs; best a tmpfs.
	Default: _/dev/shm_.

*PEAKPROF_COPIER*
	Whether a detached process copies the live file to the output path every
	second, and frees it after a crash: *auto* (unless there is a seccomp
	filter), *on* or *off*. Default: *auto*, and *on* under *peakprof-run*.

*PEAKPROF_QUIET*
	A switch: leave out the line that names the capture at exit.

## The papi, perf and clock backends

*PEAKPROF_EVENTS*
	Up to 11 PAPI events, separated by commas. The first ranks the iterations.
	Default: *cycles,instructions*, the only two that *perf* knows.

*PEAKPROF_CALLERS*
	A switch: split a region's figures by the call stack that entered it, as
	the valgrind backend always does.

*PEAKPROF_SAMPLE_HZ*
	Sample stacks inside regions this often each second, up to 20,000, to give
	peaks a call tree. Time outside user code shows in it as [kernel], [blocked]
	and [preempted]. Default: off.

*PEAKPROF_CAUSES*
	How a peak's cause is found: *perf* (the default) needs no system call in
	an iteration; *rusage* makes some, and works where perf_event is denied;
	*off*.

*PEAKPROF_TRY_PERF*
	A switch: under a seccomp filter, find out in a short-lived child whether
	perf_event may be used. Without it, or a setting that needs perf_event, the
	clock measures there and causes are unknown. *peakprof-run* turns it on.

## The valgrind backend

*PEAKPROF_MODEL*
	*ppc750*, *cortex-m4*, *cortex-m7*, *cortex-a53*, or a _.cut_ file with a
	table of prices. Iterations are then
	ranked by *model_cycles*, an estimate. For firmware, an edited copy of what
	*peakprof-run --target cortex-m4 --dump-prices* prints.

*PEAKPROF_CACHE*
	*1* simulates caches and a branch predictor, and adds their misses as metrics
	and to *model_cycles*. *cold* also empties them at each begin. Sizes and
	penalties may follow, as in *cold,d1_size=16384,ll_miss=200*. Default: off.

*PEAKPROF_LINES*
	A switch: count what each source line costs. Default: on. Off, a run is
	quicker, and a report names only the lines of calls.

*PEAKPROF_THREADS*
	Whose work counts in an iteration: *auto*, its thread and those that it
	starts or wakes and then waits for; *own*, its thread alone; or *all*, every
	thread. Default: *auto*.

*PEAKPROF_DENORMALS*
	A switch: list arithmetic on denormal numbers among the hazards. Default:
	off. It slows all floating point.

## Helpers

*PEAKPROF_TOOL_DIR*
	The folder of peakprof's Valgrind tool, hooks and QEMU plug-in. Default: _peakprof_
	beside the library.

*PEAKPROF_PLANNER*
	Where a process learns how to hook and tag the functions that *--function*
	names. *peakprof-run* sets it.

*PEAKPROF_QEMU*
	The emulator for *peakprof-run --target*. Default: _qemu-system-arm_.

*PEAKPROF_VALGRIND*
	The path of Valgrind's launcher. Default: the one that the tool was built
	for.

# SEE ALSO

*peakprof-run*(1), *peakprof-report*(1), *peakprof-search*(7), *valgrind*(1),
*papi_avail*(1)
