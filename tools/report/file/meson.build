report_sources += files(
  'code_writer.c',
  'format1.c',
  'hazard_records.c',
  'layout.c',
  'line_records.c',
  'reader.c',
  'records.c',
  'sections.c',
  'tree_records.c',
  'wait_records.c',
  'writer.c',
)
