report_sources += files(
  'binary.c',
  'debug_sections.c',
  'function_names.c',
  'inlined_calls.c',
  'line_table.c',
  'lines.c',
  'resolver.c',
  'sources.c',
  'source_path.c',
  'symbol_table.c',
)
