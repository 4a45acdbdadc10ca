# What a program of ours needs to handle captures as files, apart from the format and the parsers.
plain_host_sources = files('host.c')
plain_storage_sources = base_sources + storage_sources + plain_host_sources

copier = executable(
  'peakprof-copier',
  'main.c',
  plain_storage_sources,
  format_sources,
  parser_sources,
  include_directories: top_include,
  c_args: strict_warnings + ['-ffunction-sections', '-fdata-sections'],
  link_args: ['-s', '-Wl,--gc-sections'],
  override_options: ['b_sanitize=none', 'b_coverage=false'],
)
copier_image = custom_target(
  input: copier,
  output: 'image.c',
  command: [find_program('embed.py'), '@INPUT@', '@OUTPUT@'],
)
