# Any compiler builds this; only its users need clang and libFuzzer.
search = static_library(
  'peakprof-search',
  'edges.c',
  'holders.c',
  'kept.c',
  'marks.c',
  'mutate.c',
  'progress.c',
  'search.c',
  include_directories: public_include,
  c_args: strict_warnings + '-DPEAKPROF_BUILDING',
  install: true,
)

wraps = []
foreach name : [
  'LLVMFuzzerTestOneInput',
  'LLVMFuzzerInitialize',
  'LLVMFuzzerCustomMutator',
  '__sanitizer_cov_trace_pc_guard',
  '__sanitizer_cov_trace_pc_guard_init',
  'memcpy',
  'memmove',
  'memset',
  'memchr',
  'strlen',
]
  wraps += '--wrap=' + name
endforeach
pkgconfig.generate(
  name: 'peakprof-search',
  description: 'Makes a libFuzzer target search for its costliest input',
  extra_cflags: ['-fsanitize=fuzzer-no-link', '-fsanitize-coverage=trace-pc-guard,no-prune'],
  libraries: ['-fsanitize=fuzzer', '-Wl,' + ','.join(wraps), search],
)
