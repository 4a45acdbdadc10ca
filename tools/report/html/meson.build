page_shell = custom_target(
  input: files(
    'page/head.html',
    'page/style.css',
    'page/chart.js',
    'page/dom.js',
    'page/drawings.js',
    'page/flame.js',
    'page/format.js',
    'page/hazards.js',
    'page/headline.js',
    'page/load.js',
    'page/main.js',
    'page/peaks.js',
    'page/plots.js',
    'page/regions.js',
    'page/scale.js',
    'page/source.js',
    'page/waits.js',
  ),
  output: 'page_shell.h',
  command: [find_program('embed_page.py'), '@OUTPUT@', '@INPUT@'],
)

report_sources += [page_shell] + files(
  'html.c',
  'page_columns.c',
  'page_data.c',
  'page_numbers.c',
  'page_source.c',
)
