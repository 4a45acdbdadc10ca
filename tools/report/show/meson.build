report_sources += files(
  'annotate.c',
  'sections.c',
  'show_json.c',
  'show_peak.c',
  'show_region.c',
  'show_text.c',
)
