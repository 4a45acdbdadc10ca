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
search_compile_flags = ['-fsanitize=fuzzer-no-link', '-fsanitize-coverage=trace-pc-guard,no-prune']
search_link_flags = ['-fsanitize=fuzzer', '-Wl,' + ','.join(wraps)]
