report_sources += files(
  'binary.c',
  'lines.c',
  'resolver.c',
)
