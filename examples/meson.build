foreach name : ['minimal', 'mixer', 'threads']
  executable(name, name + '.c', dependencies: [peakprof_dep, threads], c_args: strict_warnings)
endforeach
executable('dispatcher', 'dispatcher.c', dependencies: peakprof_dep, c_args: strict_warnings)

if add_languages('cpp', native: false, required: false)
  if meson.get_compiler('cpp').check_header('coroutine', args: '-std=c++20')
    executable('server', 'server.cpp', dependencies: peakprof_dep, cpp_args: '-std=c++20')
  endif
endif

lua = dependency('lua5.4', 'lua-5.4', required: false, include_type: 'system')
if lua.found()
  # Debian's archive keeps the names of Lua's inner functions, which its shared library lacks.
  lua_archive = cc.find_library('lua5.4', static: true, required: false)
  if lua_archive.found()
    lua = [lua.partial_dependency(compile_args: true), lua_archive, maths, dl]
  endif
  executable('game', 'game.c', dependencies: [peakprof_dep, lua], c_args: strict_warnings)
endif

# These two link no peakprof: they speak the requests of cputil and of the patched callgrind.
if valgrind.found()
  foreach name : ['cputil_idiom', 'callgrind_idiom']
    executable(
      name,
      name + '.c',
      include_directories: public_include,
      c_args: strict_warnings + ['-isystem', valgrind.get_variable('includedir') / '..'],
    )
  endforeach
endif
