report_sources += files(
  'compare_json.c',
  'compare_text.c',
)
