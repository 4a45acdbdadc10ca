report_sources += files(
  'budget_text.c',
  'drawing.c',
  'hazard_text.c',
  'headline.c',
  'json_writer.c',
  'source_text.c',
  'terminal.c',
  'verdict_text.c',
  'wait_json.c',
  'wait_text.c',
  'wording.c',
)
