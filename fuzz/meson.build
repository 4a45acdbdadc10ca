# fuzz/run builds these, in a folder of its own where all the code is instrumented.
executable(
  'capture',
  'capture.c',
  'capture_mutator.c',
  c_args: strict_warnings,
  link_args: '-fsanitize=fuzzer',
  dependencies: report,
  build_by_default: false,
)

foreach name : ['baseline', 'cost_table']
  executable(
    name,
    name + '.c',
    c_args: strict_warnings,
    link_args: '-fsanitize=fuzzer',
    dependencies: report,
    build_by_default: false,
  )
endforeach
