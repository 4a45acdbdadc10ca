report_sources += files(
  'drawing.c',
  'json_writer.c',
  'terminal.c',
  'wording.c',
)
