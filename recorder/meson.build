# With all that it stands on, for a host that provides base/host.h.
recorder_sources = code_sources + base_sources + format_sources + settings_sources + storage_sources + files(
  'callers.c',
  'copier.c',
  'finish.c',
  'histogram.c',
  'incidents.c',
  'log.c',
  'modules.c',
  'open.c',
  'output.c',
  'peaks.c',
  'ranked.c',
  'recorder.c',
  'region.c',
  'row.c',
  'samples.c',
  'session.c',
  'spikes.c',
  'stacks.c',
  'store.c',
  'tags.c',
)
recorder_sources += copier_image
