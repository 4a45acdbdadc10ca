# What peakprof-run needs too, to refuse a wrong file or table before it starts QEMU.
firmware_sources = files('firmware.c', 'prices.c')

shared_module(
  'peakprof-qemu',
  'blocks.c',
  'ending.c',
  'flow.c',
  'functions.c',
  'host.c',
  'markers.c',
  'plugin.c',
  'pointer_calls.c',
  'regions.c',
  'tasks.c',
  'thumb.c',
  firmware_sources,
  recorder_sources,
  engine_capture_sources,
  plain_host_sources,
  name_prefix: '',
  include_directories: top_include,
  # A vector load of two counters would wait for the two stores before it.
  c_args: strict_warnings + cc.get_supported_arguments('-fno-tree-slp-vectorize'),
  link_args: '-Wl,--exclude-libs,ALL',
  gnu_symbol_visibility: 'hidden',
  dependencies: [
    engines['cortex_m'],
    glib,
    libdw,
    iberty,
    cc.find_library('dl', required: false),
    cc.find_library('rt', required: false),
  ],
  # QEMU has no sanitizer's runtime.
  override_options: ['b_sanitize=none', 'optimization=2'],
  install: true,
  install_dir: tool_dir,
)
