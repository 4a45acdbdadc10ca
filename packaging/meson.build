libdir = get_option('prefix') / get_option('libdir')

# In any other prefix, a program would link and then fail to start.
in_loader_path = get_option('prefix') in ['/', '/usr', '/usr/local']
import('pkgconfig').generate(
  name: 'peakprof',
  description: 'Find the worst iteration of code that has a deadline',
  libraries: ['-L${libdir}', in_loader_path ? [] : '-Wl,-rpath,${libdir}', '-lpeakprof'],
  libraries_private: ['-pthread', '-ldl', '-lm'],
)

# Meson's cmake module would need CMake to be installed.
foreach name : ['peakprof-config.cmake', 'peakprof-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: {
      'VERSION': meson.project_version(),
      'POINTER_SIZE': cc.sizeof('void *'),
      'LIBRARY': fs.name(libpeakprof.get_shared_lib().full_path()),
      'LIBDIR': libdir,
      'INCLUDEDIR': get_option('prefix') / get_option('includedir'),
    },
    install_dir: get_option('libdir') / 'cmake' / 'peakprof',
  )
endforeach

if not meson.is_cross_build()
  meson.add_install_script('update-loader-cache', libdir)
endif

# A program that links the static library has no file of ours to find the uninstalled tool by.
meson.add_devenv({'PEAKPROF_TOOL_DIR': meson.project_build_root() / 'vgtool'})
