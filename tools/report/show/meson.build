report_sources += files(
  'show_json.c',
  'show_peak.c',
  'show_region.c',
  'show_text.c',
)
