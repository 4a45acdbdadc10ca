report_sources += files(
  'reader.c',
  'records.c',
  'sections.c',
  'tree_records.c',
  'writer.c',
)
