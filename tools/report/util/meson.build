report_sources += files(
  'basics.c',
  'fmt.c',
  'hashing.c',
  'intern.c',
  'memory_limit.c',
  'progress.c',
  'short_name.c',
  'spans.c',
)
