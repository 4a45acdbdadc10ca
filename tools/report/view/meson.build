report_sources += files(
  'drawing.c',
  'headline.c',
  'json_writer.c',
  'terminal.c',
  'wording.c',
)
