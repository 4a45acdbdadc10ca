launch_include = include_directories('.')
launch_sources = files('launch.c')
