report_sources += files(
  'baseline_reader.c',
  'baseline_writer.c',
  'check.c',
  'findings.c',
  'gaps.c',
  'growth.c',
  'new_hazards.c',
  'variants.c',
  'wholeness.c',
)
