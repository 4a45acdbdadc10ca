# With all that it stands on, for a host that provides base/host.h.
recorder_sources = base_sources + format_sources + settings_sources + files(
  'log.c',
  'output.c',
  'peaks.c',
  'places.c',
  'recorder.c',
  'region.c',
  'row.c',
  'session.c',
  'store.c',
  'tags.c',
)
