libdir = get_option('prefix') / get_option('libdir')

shared_name = fs.name(libpeakprof.get_shared_lib().full_path())
pkgconfig = import('pkgconfig')
static_needs = ['-pthread', '-ldl', '-lm']
if get_option('prefix') in ['/', '/usr', '/usr/local']
  flags = {'libraries': ['-L${libdir}', '-lpeakprof'], 'libraries_private': static_needs}
else
  # Here a program needs a run path to start, but a static PIE crashes if it has one, and --static
  # can only add flags. So the run path comes last, from a package of its own, and --static puts
  # -rpath-link before it, which takes it as a harmless argument. It also puts first a folder that
  # has only the archive, so that no link with these flags needs the shared library.
  pkgconfig.generate(
    name: 'peakprof-runpath',
    description: 'Where programs find libpeakprof; a part of the package peakprof',
    libraries: ['-Wl,-rpath=${libdir}', '-L${libdir}'],
  )
  install_symlink(
    'libpeakprof.a',
    pointing_to: '../libpeakprof.a',
    install_dir: get_option('libdir') / 'peakprof-static',
  )
  flags = {
    'requires': 'peakprof-runpath',
    'libraries': '-lpeakprof',
    'libraries_private': ['-L${libdir}/peakprof-static', static_needs, '-Wl,-rpath-link'],
  }
endif
pkgconfig.generate(
  name: 'peakprof',
  description: 'Find the worst iteration of code that has a deadline',
  kwargs: flags,
)
pkgconfig.generate(
  name: 'peakprof-search',
  description: 'Makes a libFuzzer target search for its costliest input',
  extra_cflags: search_compile_flags,
  libraries: [search_link_flags, search],
)
pkgconfig.generate(
  name: 'peakprof-replay',
  description: 'Gives a libFuzzer target a main that measures each file as an iteration',
  requires: 'peakprof',
  libraries: [replay_link_flags, replay],
)

# Meson's cmake module would need CMake to be installed.
foreach name : ['peakprof-config.cmake', 'peakprof-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: {
      'VERSION': meson.project_version(),
      'POINTER_SIZE': cc.sizeof('void *'),
      'LIBRARY': shared_name,
      'SONAME': '.'.join(['libpeakprof.so', shared_name.split('.')[2]]),
      'LIBDIR': libdir,
      'INCLUDEDIR': get_option('prefix') / get_option('includedir'),
      'SEARCH_COMPILE_FLAGS': ';'.join(search_compile_flags),
      'SEARCH_LINK_FLAGS': ';'.join(search_link_flags),
      'REPLAY_LINK_FLAGS': ';'.join(replay_link_flags),
    },
    install_dir: get_option('libdir') / 'cmake' / 'peakprof',
  )
endforeach

if not meson.is_cross_build()
  meson.add_install_script('update-loader-cache', libdir)
endif

# A program that links the static library has no file of ours to find the uninstalled tool by.
meson.add_devenv({'PEAKPROF_TOOL_DIR': meson.project_build_root() / 'vgtool'})
