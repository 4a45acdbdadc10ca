report_sources += files(
  'blame.c',
  'check.c',
  'comparison.c',
  'explain.c',
  'focus.c',
  'gaps.c',
  'named_tree.c',
  'own_code.c',
  'ranking.c',
  'source_lines.c',
  'spikes.c',
  'verdict.c',
)
