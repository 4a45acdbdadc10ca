report_sources += files(
  'check.c',
  'comparison.c',
  'explain.c',
  'ranking.c',
  'verdict.c',
)
