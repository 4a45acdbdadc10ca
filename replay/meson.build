replay = static_library(
  'peakprof-replay',
  'mutate.c',
  'replay.c',
  include_directories: public_include,
  c_args: strict_warnings,
  install: true,
)

pkgconfig.generate(
  name: 'peakprof-replay',
  description: 'Gives a libFuzzer target a main that measures each file as an iteration',
  requires: 'peakprof',
  # Lazy binding would make the first file look costly.
  libraries: ['-Wl,-z,now', replay],
)
