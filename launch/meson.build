launch_sources = files('launch.c')
