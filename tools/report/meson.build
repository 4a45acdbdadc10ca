# Each folder includes only from those before it.
report_sources = []
subdir('util')
subdir('model')
subdir('symbols')
subdir('file')
subdir('analysis')
subdir('gate')
subdir('view')
subdir('show')
subdir('check')
subdir('compare')
subdir('export')
subdir('html')
subdir('commands')

# Linked by peakprof-report, peakprof-run, the unit tests and the fuzzers.
report = declare_dependency(
  link_with: static_library(
    'report',
    report_sources,
    format_sources,
    parser_sources,
    plain_storage_sources,
    c_args: strict_warnings,
    include_directories: top_include,
    dependencies: tool_dependencies,
  ),
  include_directories: top_include,
  dependencies: tool_dependencies,
)
