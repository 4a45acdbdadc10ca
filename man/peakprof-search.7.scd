peakprof-search(7)

# NAME

peakprof-search, peakprof-replay - find and measure the costliest input

# SYNOPSIS

```
clang -O2 -g target.c -o search \
    $(pkg-config --cflags --libs peakprof-search)
./search -max_total_time=60 -max_len=256 [CORPUS]

cc -O2 -g target.c -o replay \
    $(pkg-config --cflags --libs peakprof-replay)
peakprof-run --backend valgrind -- ./replay samples worst
```

# DESCRIPTION

These are two static libraries for a libFuzzer target, which is code that
defines *LLVMFuzzerTestOneInput*. In CMake they are *peakprof::search* and
*peakprof::replay*.

*peakprof-search* makes clang's libFuzzer look for the input that runs the most
code, counted in edges between basic blocks. The result is a lower bound on the
worst case, not a proof. If the target marks regions, only its worst iteration
counts; do not link *-lpeakprof*.

*peakprof-replay* gives the target a *main*, with any compiler. That runs each
file that you name, and each file below a folder, as an iteration of the region
_input_, with the tags _file_ and _bytes_. Give it ordinary inputs too, since
the report explains the worst against those. It exits with status 2 if a file
cannot be read, or if there is none.

# OPTIONS

A search takes libFuzzer's flags, with a *-timeout* of 20 seconds by default,
and these:

*--worst=*_FOLDER_
	Where the costliest inputs go. A later search goes on from them, and
	replaces them with costlier ones. Default: _worst_.

*--region=*_NAME_
	Count only this region's iterations.

# SEE ALSO

*peakprof*(7), *peakprof-run*(1), *peakprof-report*(1)
