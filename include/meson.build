public_include = include_directories('.')
install_headers('peakprof.h')
install_headers('peakprof/callgrind.h', 'peakprof/cputil.h', subdir: 'peakprof')
