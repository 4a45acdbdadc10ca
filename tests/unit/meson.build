cmocka = dependency('cmocka', required: false)
if not cmocka.found()
  test('unit', find_program('sh'), args: ['-c', 'echo "cmocka is not installed"; exit 77'])
  subdir_done()
endif

# Each program's sources, and what it links.
unit_tests = {
  'format': [['format.c', format_sources, parser_sources, text_sources], maths],
  'recorder': [['recorder.c', recorder_sources, library_host_sources], [maths, threads]],
}
foreach arch, engine : engines
  unit_tests += {'engine-' + arch: [['engine.c', 'engine_guest.c'], engine]}
endforeach
foreach part : is_variable('report') ? ['reader', 'merge', 'analysis', 'names'] : []
  unit_tests += {'report-' + part: [['report_' + part + '.c', 'report_captures.c'], report]}
endforeach

foreach name, parts : unit_tests
  test(
    name,
    executable(
      name,
      parts[0],
      include_directories: top_include,
      c_args: strict_warnings,
      dependencies: [cmocka.as_system(), parts[1]],
      build_by_default: false,
    ),
    suite: 'unit',
  )
endforeach
