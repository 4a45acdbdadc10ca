code_sources = files('exports.c', 'image.c', 'perf_map.c')
