planner_sources = files(
  'expression.c',
  'planner.c',
  'recipe.c',
  have_hooks ? 'relocate.c' : 'relocate_absent.c',
  'signature.c',
  'subject.c',
  'types.c',
)
