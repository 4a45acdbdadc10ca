peakprof-run(1)

# NAME

peakprof-run - run a program and report its worst iterations

# SYNOPSIS

*peakprof-run* [*--backend* _B_] [*--function* _NAME_]... [*--compare*] [*-o* _FILE_] *--* _PROGRAM_ [_ARG_]...

*peakprof-run --doctor*

*peakprof-run --tool* [_VALGRIND OPTION_]... _PROGRAM_ [_ARG_]...

# DESCRIPTION

Runs _PROGRAM_, then prints the report on standard error. If the program dies,
what it had measured is saved and reported. The settings of *peakprof*(7) apply.

# OPTIONS

*--backend* _B_
	*valgrind*, *papi*, *clock* or *auto*.

*--function* _NAME_
	Under Valgrind, treat each call of this function as an iteration. The
	program need not link peakprof. May be repeated.

*--compare*
	Run the program both natively and under Valgrind, and say of each real
	peak whether the code or the machine caused it.

*-o* _FILE_
	Where the capture goes.

*--doctor*
	Say which backends work on this machine, why the others do not, and what
	would mend them.

*--tool*
	Start peakprof's Valgrind tool with Valgrind's own options, and print no
	report. *--load-op-table=*_FILE_ and *--dump-op-table=*_FILE_ read and
	write a table of costs.

# EXIT STATUS

That of _PROGRAM_.

# EXAMPLES

```
peakprof-run --backend valgrind -- ./game
peakprof-run --function process_block -- ./unmodified-synth
```

# SEE ALSO

*peakprof*(7), *peakprof-report*(1)
