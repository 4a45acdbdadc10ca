launch_sources = files('launch.c', 'sanitizer.c')
