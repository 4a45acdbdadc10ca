report_sources += files(
  'drawing.c',
  'headline.c',
  'json_writer.c',
  'source_text.c',
  'terminal.c',
  'wording.c',
)
