page_shell = custom_target(
  input: files(
    'page/head.html',
    'page/style.css',
    'page/chart.js',
    'page/dom.js',
    'page/drawings.js',
    'page/flame.js',
    'page/format.js',
    'page/load.js',
    'page/main.js',
    'page/peaks.js',
    'page/plots.js',
    'page/regions.js',
    'page/scale.js',
  ),
  output: 'page_shell.h',
  command: [find_program('embed_page.py'), '@OUTPUT@', '@INPUT@'],
)

pprof_messages = custom_target(
  input: 'profile.proto',
  output: ['profile.pb-c.c', 'profile.pb-c.h'],
  command: [protoc_c, '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@', '@INPUT@'],
)

export_sources = [page_shell, pprof_messages] + files(
  'callgrind.c',
  'csv.c',
  'export_command.c',
  'folded.c',
  'gzip.c',
  'html.c',
  'iterations.c',
  'labels.c',
  'page_columns.c',
  'page_data.c',
  'page_numbers.c',
  'paths.c',
  'pprof.c',
  'trace.c',
)
