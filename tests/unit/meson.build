cmocka = dependency('cmocka', required: false)
if cmocka.found()
  test(
    'unit',
    executable(
      'unit',
      'unit.c',
      format_sources,
      parser_sources,
      text_sources,
      include_directories: top_include,
      c_args: strict_warnings,
      dependencies: [cmocka.as_system(), maths],
      build_by_default: false,
    ),
  )
else
  test('unit', find_program('sh'), args: ['-c', 'echo "cmocka is not installed"; exit 77'])
endif

foreach arch, engine : cmocka.found() ? engines : {}
  test(
    'engine-' + arch,
    executable(
      'engine-' + arch,
      'engine.c',
      'engine_guest.c',
      include_directories: top_include,
      c_args: strict_warnings,
      dependencies: [cmocka.as_system(), engine],
      build_by_default: false,
    ),
    suite: 'unit',
  )
endforeach

if cmocka.found()
  test(
    'recorder',
    executable(
      'recorder',
      'recorder.c',
      recorder_sources,
      library_host_sources,
      include_directories: top_include,
      c_args: strict_warnings,
      dependencies: [cmocka.as_system(), maths, threads],
      build_by_default: false,
    ),
    suite: 'unit',
  )
endif
