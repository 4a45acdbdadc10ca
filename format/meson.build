format_sources = files('figures.c', 'incident.c', 'pack.c')
