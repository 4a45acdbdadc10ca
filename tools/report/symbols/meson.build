report_sources += files(
  'binary.c',
  'debug_sections.c',
  'function_names.c',
  'inlined_calls.c',
  'inlined_names.c',
  'line_table.c',
  'lines.c',
  'partial_regions.c',
  'resolver.c',
  'sources.c',
  'source_path.c',
  'symbol_table.c',
)
