replay = static_library(
  'peakprof-replay',
  'mutate.c',
  'replay.c',
  include_directories: public_include,
  c_args: strict_warnings,
  install: true,
)

# Lazy binding would make the first file look costly.
replay_link_flags = ['-Wl,-z,now']
