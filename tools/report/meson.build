report_sources = files(
  'binary.c',
  'causes.c',
  'command.c',
  'drawing.c',
  'explain.c',
  'finish.c',
  'intern.c',
  'json_parts.c',
  'lines.c',
  'merge.c',
  'merge_command.c',
  'model.c',
  'order.c',
  'page.c',
  'places.c',
  'reader.c',
  'records.c',
  'sections.c',
  'show.c',
  'show_json.c',
  'show_text.c',
  'spans.c',
  'tags.c',
  'tree.c',
  'tree_records.c',
  'wording.c',
  'writer.c',
)
report_include = [config_include, capture_include, include_directories('.')]

# A library, so that the fuzzers link the same code.
report = declare_dependency(
  link_with: static_library(
    'report',
    report_sources,
    capture_format_sources,
    c_args: strict_warnings,
    include_directories: report_include,
    dependencies: tool_dependencies,
  ),
  include_directories: report_include,
  dependencies: tool_dependencies,
)
