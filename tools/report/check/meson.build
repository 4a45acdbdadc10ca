report_sources += files(
  'check_json.c',
  'check_junit.c',
  'check_markdown.c',
  'check_text.c',
  'findings_text.c',
)
