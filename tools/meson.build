wanted = get_option('tools')
glib = dependency('glib-2.0', version: '>=2.70', required: wanted)
json_c = dependency('json-c', required: wanted)
libdw = dependency('libdw', required: wanted)
iberty = cc.find_library('iberty', required: wanted)
zlib = dependency('zlib', required: wanted)
zstd = dependency('libzstd', required: wanted)
protobuf_c = dependency('libprotobuf-c', required: wanted)
protoc_c = find_program('protoc-c', native: true, required: wanted)
tool_dependencies = [glib, json_c, libdw, iberty, zlib, zstd, protobuf_c, maths]
foreach needed : [glib, json_c, libdw, iberty, zlib, zstd, protobuf_c, protoc_c]
  if not needed.found()
    warning('Building without peakprof-report and peakprof-run: see doc/install.md for what they need.')
    subdir_done()
  endif
endforeach

subdir('qemu')
subdir('report')
subdir('waits')
subdir('plan')

executable(
  'peakprof-report',
  'peakprof-report.c',
  c_args: strict_warnings,
  dependencies: report,
  install: true,
)

executable(
  'peakprof-run',
  'peakprof-run.c',
  files(
    'run/compare.c',
    'run/doctor.c',
    'run/emulator.c',
    'run/firmware_run.c',
    'run/measure.c',
    'run/notify.c',
    'run/older.c',
    'run/own_files.c',
    'run/perf_diagnosis.c',
    'run/planning.c',
    'run/preload.c',
    'run/process.c',
    'run/relay.c',
    'run/result.c',
    'run/signals.c',
    'run/unmatched.c',
    'run/witness.c',
  ),
  core_kind_sources,
  watcher_sources,
  planner_sources,
  launch_sources,
  firmware_sources,
  path_pattern_sources,
  c_args: strict_warnings,
  dependencies: [report, have_hooks ? zydis : []],
  install: true,
)
