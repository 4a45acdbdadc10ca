pprof_messages = custom_target(
  input: 'profile.proto',
  output: ['profile.pb-c.c', 'profile.pb-c.h'],
  command: [protoc_c, '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@', '@INPUT@'],
)

report_sources += [pprof_messages] + files(
  'callgrind.c',
  'csv.c',
  'export.c',
  'folded.c',
  'gzip.c',
  'iterations.c',
  'labels.c',
  'line_shares.c',
  'named_paths.c',
  'nesting.c',
  'paths.c',
  'pprof.c',
  'privacy.c',
  'recognise.c',
  'trace.c',
)
