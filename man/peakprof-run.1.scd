peakprof-run(1)

# NAME

peakprof-run - run a program and report its worst iterations

# SYNOPSIS

*peakprof-run* [*--backend* _B_] [*--function* _NAME_]... [*--tag* _TAG_]... [*--compare*] [*--waits=off*] [*-o* _FILE_] *--* _PROGRAM_ [_ARG_]...

*peakprof-run --target cortex-m4* [*--function* _NAME_]... [_FIRMWARE OPTION_]... [*-o* _FILE_] *--* _FIRMWARE.elf_

*peakprof-run --doctor*

*peakprof-run --tool* [_VALGRIND OPTION_]... _PROGRAM_ [_ARG_]...

# DESCRIPTION

Runs _PROGRAM_, then prints the report on standard error. If the program dies,
what it had measured is saved and reported. The settings of *peakprof*(7) apply.

Each signal reaches the program once, whether it is sent to *peakprof-run*, to
its process group or by the terminal. The program and *peakprof-run* stop,
continue and are killed together. A helper process, *signal-witness*, sees to that.

With no *--backend* and no *--function*, a program that does not link peakprof
runs under Valgrind, and the report lists functions that are worth measuring.

# OPTIONS

*--backend* _B_
	*valgrind*, *papi*, *perf*, *clock*, *off* or *auto*, as in *peakprof*(7).

*--function* _NAME_
	Treat each call of this function as an iteration. The program need not
	link peakprof. It runs under Valgrind by default. With *auto* or a native
	*--backend* it runs at full speed, and the function is hooked (on x86-64); one
	that cannot be hooked safely gets a message, and is not measured. Takes globs, also of a library's name,
	as in *'libfoo.so\*'*. May be repeated.

*--tag* [_KEY_*=*]_EXPRESSION_[*:*_TYPE_]
	Tag each such call with a value that is read at its entry: a parameter or
	a global, with any members and elements, as in *'request->path'*. With no
	debug information, give an argument's number and type, as in *n=arg2:i32*.
	The types are *i8* to *i64*, *u8* to *u64*, *f32*, *f64*, *ptr* and *str*.
	A bad pointer gives no tag. May be repeated.

*--compare*
	Run the program both natively and under Valgrind, and say of each real
	peak whether the code, a wait or the machine caused it. A program that
	was ended by a signal is not run again.

*--waits=on*|*off*
	Whether to watch a native run for waits. Default: *on*. Each peak and late
	start then lists its waits with their stacks, a mutex's holder, the thread
	that took its core and the code that faulted. The program is never stopped or signalled for this.

*-o*, *--output* _FILE_
	Where the capture goes. Only a capture or an empty file is replaced. Default:
	*PEAKPROF_OUTPUT*, or else _peakprof.out.%p_.

*--doctor*
	Say which backends and features work here, why the others do not, and what
	would mend them.

*--tool*
	Start peakprof's Valgrind tool with Valgrind's own options, and print no
	report. *--load-op-table=*_FILE_ and *--dump-op-table=*_FILE_ read and
	write a table of costs, which replaces only an earlier one.

*--help*, *--version*
	List the options and settings; print the version.

# FIRMWARE

*--target cortex-m4*
	Run a bare-metal ELF file under *qemu-system-arm*, and count its cycles by
	Arm's manual. Regions are those of *--function*, which may name an
	interrupt's handler, and those marked with _peakprof.h_, which needs no
	library there. The run ends at a semihosting exit, a limit or Ctrl-C; a
	fault ends it with status 1.

*--iterations* _N_
	End the run when any region has had _N_ iterations, and the iterations that were
	open then have ended.

*--seconds* _S_
	End the run after _S_ seconds of the host's time.

*--board* _B_
	QEMU's board. Default: _mps2-an386_.

*--qemu* '_OPTION_...'
	QEMU's own options, split as by a shell. May be repeated.

*--dump-prices*
	Print the table of cycles and flash wait states, to edit and name in
	*PEAKPROF_MODEL*.

# EXIT STATUS

That of _PROGRAM_, but 2 in place of 0 if no capture was written. An older
capture at _FILE_ is then renamed *.*_FILE_*.prev*, so that no check takes it
for the new one; so are those of that run's other processes. 126 or 127 if _PROGRAM_ cannot be run.

# EXAMPLES

```
peakprof-run --backend valgrind -- ./game
peakprof-run --function process_block -- ./unmodified-synth
peakprof-run --backend auto --function serve --tag 'request->path' -- ./server
```

# SEE ALSO

*peakprof*(7), *peakprof-report*(1), *peakprof-search*(7)
