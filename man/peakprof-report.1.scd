peakprof-report(1)

# NAME

peakprof-report - show, check, compare, merge and export peakprof captures

# SYNOPSIS

*peakprof-report* [_COMMAND_] [_OPTION_]... [_FILE_]...

# DESCRIPTION

Reads the captures that *peakprof*(7) writes, also while their program runs or
after it has died. With no _FILE_, it opens the newest capture in the working
folder. Function names and lines come from the program's own files, so keep
them, and build with *-g*.

# COMMANDS

*show* [*--format=text*|*json*] [*--region* _NAME_] [*--peak* _N_|*--miss* _N_] [*--focus* _FUNCTION_] [*--hazards*] [_FILE_]
	The default: each region's worst iteration, distribution, tags and stack.
	The worst is the one furthest over its budget, or else the costliest;
	*--miss* _N_ takes the Nth furthest over, and *--peak* _N_ the Nth costliest.
	*--region* shows one region in full, and *--focus* keeps only the call paths
	through one function.
	*--hazards* lists its allocations, locks, system calls and exceptions instead.

*annotate* [*--region* _NAME_] [*--peak* _N_|*--miss* _N_] [*--all*] [_FILE_]
	Print your source, with a peak's cost, the typical cost and the runs beside
	each line; the file with most excess comes first. By default: the worst
	iteration of the region that *show* begins with, and its 200 costliest
	lines. *--all* lists every line that ran, in libraries too.

*watch* [*--region* _NAME_] [*--interval* _SECONDS_] [*--count* _N_] [_FILE_]
	Show a running program's regions and peaks, refreshed each second until it
	ends.

*compare* [*--format=text*|*json*] [*--region* _NAME_] _DETERMINISTIC_ _REAL_
	Set a Valgrind capture beside a native one, and say of each real peak
	whether the code, a wait or the machine caused it.

*check* [*--baseline* _FILE_] [*--max-growth* _2%_] [*--budget* _step=250us_]... _FILE_
	Fail if a worst iteration grew past its baseline or is over its budget. Each
	case is judged by itself, and those of the baseline must have run. Under
	Valgrind so are a case's processes that differ in their input, folder or
	environment, paired in order of cost.
	*--format* is *text*, *json*, *markdown* or *junit*. The growth allowed is 0%
	by default. *--on* lists what to judge: *max* (the default), *p99*, *mean*,
	or *interval*, the longest time from one begin to the next.
	*--region* _NAME_ narrows the check, and repeats. Budgets that the run itself
	had count too. It passes only what was measured completely and as asked, in
	the baseline too: a lost or misused iteration, a region that did not run, and a
	budget or model that was not applied each stop it. *--allow-incomplete*
	forgives only a process that died or still runs.

	*--forbid* _LIST_ fails on hazards: _allocation_, _lock_, _syscall_,
	_exception_, _denormal_, _all_, or those that are _new_ since the baseline.
	*--allow* _FUNCTION_ excuses those with that function on their stack. A new
	system call that can wait fails against a baseline in any case.

*baseline -o* _OUT_ [*--region* _NAME_]... [*--allow-incomplete*] _FILE_
	Write what *check --baseline* needs of a capture, as text to commit. _OUT_
	replaces only such a file or an empty one; *-* is standard output.

*merge -o* _OUT_ _FILE_...
	Join captures, counting each process once. Of one file, make a standalone
	copy. _OUT_ has mode 0600, and replaces only a capture or an empty file.

*export --format=*_FORMAT_ [*--region* _NAME_] [*--peak* _N_|*--miss* _N_|*--kept* _N_] [*--source*] *-o* _OUT_ [_FILE_ [_OTHER_]]
	Write *html*, *pprof*, *callgrind*, *folded*, *trace* or *csv*; an _OUT_ of
	*-* is standard output. *--peak* chooses a peak by its rank, and *--kept* a
	kept iteration or callgrind dump. With _OTHER_, the page also sets the
	deterministic run against the real one, and with *--source* it holds the
	annotated source of each peak. _OUT_ replaces only an earlier
	export or an empty file, and names no host or home folder. *pprof* and
	*callgrind* name source files from the working folder, so start their
	readers there; the other formats name no folder at all.

# OPTIONS

*--case* _NAME_
	Read only this test of a suite; see *PEAKPROF_CASE* in *peakprof*(7).

*--sysroot* _DIR_
	Look for the program and its libraries under _DIR_, for a capture from
	another machine.

*--source-dir* _DIR_
	Look for source files in _DIR_ first, by the longest end of their paths; it
	repeats. Without it, a file is read only if the binary that ran is here and
	names it.

*-o*, *--output* _OUT_
	The file that *baseline*, *merge* or *export* writes.

*--help*, *--version*
	List a command's options; print the version.

# EXIT STATUS

0 on success, 1 when a check fails, and 2 for bad usage or input, or a failed
write, which leaves the earlier file whole.

# SEE ALSO

*peakprof*(7), *peakprof-run*(1)
