capture_include = include_directories('.')

# What a reader of captures and settings needs; these call no host function.
capture_format_sources = files('figures.c', 'incident.c', 'pack.c', 'quantity.c', 'text.c')

# The recorder, for a host that provides host.h.
capture_sources = capture_format_sources + files(
  'files.c',
  'log.c',
  'message.c',
  'output.c',
  'path_pattern.c',
  'peaks.c',
  'places.c',
  'recorder.c',
  'region.c',
  'row.c',
  'session.c',
  'settings.c',
  'store.c',
  'tags.c',
)

cost_table_sources = files('cost_table.c')
function_name_sources = files('function_names.c')
path_pattern_sources = files('files.c', 'path_pattern.c')
