report_sources += files(
  'annotate_command.c',
  'baseline_command.c',
  'check_command.c',
  'command.c',
  'compare_command.c',
  'export_command.c',
  'merge_command.c',
  'output.c',
  'show_command.c',
  'watch_command.c',
  'watch_source.c',
)
