report_sources += files(
  'causes.c',
  'finish.c',
  'merge.c',
  'model.c',
  'order.c',
  'tags.c',
  'tree.c',
)
