report_sources += files(
  'causes.c',
  'code.c',
  'finish.c',
  'merge.c',
  'model.c',
  'order.c',
  'tags.c',
  'tree.c',
)
