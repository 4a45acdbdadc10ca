report_sources += files(
  'check.c',
  'comparison.c',
  'explain.c',
  'gaps.c',
  'ranking.c',
  'verdict.c',
)
