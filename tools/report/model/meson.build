report_sources += files(
  'causes.c',
  'code.c',
  'finish.c',
  'histogram.c',
  'merge.c',
  'model.c',
  'order.c',
  'overlap.c',
  'tags.c',
  'tree.c',
  'tree_room.c',
)
