report_sources += files(
  'binary.c',
  'lines.c',
  'resolver.c',
  'source_path.c',
)
