platform = valgrind.found() ? valgrind.get_variable('platform') : ''
have_tool = platform == 'amd64-linux'
config.set10('PP_HAVE_TOOL', have_tool)
config.set_quoted('PP_VALGRIND_PLATFORM', platform)
config.set_quoted('PP_VALGRIND_VERSION', have_tool ? valgrind.version() : '')
if not have_tool
  config.set_quoted('PP_VALGRIND_LAUNCHER', '')
  warning('Building without the Valgrind tool, which needs x86-64 and Valgrind\'s development files.')
  subdir_done()
endif

valgrind_prefix = valgrind.get_variable('prefix')
valgrind_libdir = valgrind.get_variable('libdir') / 'valgrind'
valgrind_includedir = valgrind.get_variable('includedir')

# Debian's `valgrind` is a script that alters the program's environment.
launcher = valgrind_prefix / 'bin' / 'valgrind'
config.set_quoted('PP_VALGRIND_LAUNCHER', fs.exists(launcher + '.bin') ? launcher + '.bin' : launcher)

# The core looks for its own files beside the tool.
preload = 'vgpreload_core-' + platform + '.so'
valgrind_files = valgrind_prefix / 'libexec' / 'valgrind'
if not fs.exists(valgrind_files / preload)
  valgrind_files = valgrind_libdir
endif
foreach name : [preload, 'default.supp']
  run_command('ln', '-sf', valgrind_files / name, meson.current_build_dir() / name, check: true)
  install_symlink(name, pointing_to: valgrind_files / name, install_dir: tool_dir)
endforeach

vex_names = custom_target(
  input: valgrind_includedir / 'libvex_ir.h',
  output: 'vex_names.h',
  command: [find_program('cost_model/vex_names.py'), '@INPUT@', '@OUTPUT@'],
)

syscall_names = custom_target(
  output: 'syscall_names.h',
  command: syscall_names_command,
  capture: true,
)

core_archives = []
foreach name : ['coregrind', 'vex', 'gcc-sup']
  core_archives += valgrind_libdir / 'lib@0@-@1@.a'.format(name, platform)
endforeach

# The core's calls of these come to the tool.
wrapped = []
foreach name : [
  'LibVEX_Translate',
  'amd64g_check_ldmxcsr',
  'amd64g_create_mxcsr',
  'amd64g_dirtyhelper_XRSTOR_COMPONENT_1_EXCLUDING_XMMREGS',
  'amd64g_dirtyhelper_XSAVE_COMPONENT_1_EXCLUDING_XMMREGS',
  'amd64g_dirtyhelper_loadF80le',
  'do_iropt_BB',
  'sanityCheckIRSB',
  'vgModuleLocal_read_debuginfo_dwarf3',
  'vgPlain_alloc_ThreadState',
  'vgPlain_getrlimit',
  'vgPlain_init_log_xml_sinks',
  'vgPlain_should_we_trace_this_child',
  'vgPlain_sigframe_create',
  'vgPlain_sigframe_destroy',
  'vgPlain_write',
]
  wrapped += '-Wl,--wrap=' + name
endforeach

executable(
  'peakprof-' + platform,
  recorder_sources,
  plan_sources,
  vex_names,
  syscall_names,
  engine_capture_sources,
  'api.c',
  'compat/callgrind.c',
  'compat/cputil.c',
  'core/host.c',
  'core/images.c',
  'core/stubs.c',
  'core/symbols.c',
  'core/threads.c',
  'cost_model/caches.c',
  'cost_model/instrument_caches.c',
  'cost_model/processors.c',
  'cost_model/table.c',
  'hazards/hazards.c',
  'hazards/names.c',
  'hazards/places.c',
  'instrument.c',
  'instrument_lines.c',
  'main.c',
  'native/float_ops.c',
  'native/float_state.c',
  'native/instrument_floats.c',
  'native/process.c',
  'native/translation.c',
  'options.c',
  'regions/candidates.c',
  'regions/fibers.c',
  'regions/function_patterns.c',
  'regions/function_regions.c',
  'regions/functions.c',
  'regions/helpers.c',
  'regions/iterations.c',
  'regions/jobs.c',
  'spins/decode.c',
  'spins/paths.c',
  'spins/spins.c',
  'spins/waits.c',
  'workers/peers.c',
  'workers/shares.c',
  'workers/system_calls.c',
  'workers/team.c',
  'workers/turns.c',
  'workers/workers.c',
  dependencies: engines['x86_64'],
  include_directories: [top_include],
  c_args: strict_warnings + [
    '-isystem' + valgrind_includedir,
    '-DVGA_amd64=1',
    '-DVGO_linux=1',
    '-DVGP_amd64_linux=1',
    '-DVGPV_amd64_linux_vanilla=1',
    '-U_FORTIFY_SOURCE',
    '-falign-functions=64',
    '-ffreestanding',
    '-fno-math-errno',
    '-fno-pie',
    '-fno-stack-protector',
    '-fno-strict-aliasing',
    '-fno-tree-slp-vectorize',
  ],
  link_args: [
    '-static',
    '-nodefaultlibs',
    '-nostartfiles',
    '-u_start',
    '-Wl,-Ttext-segment=' + valgrind.get_variable('valt_load_address'),
    wrapped,
    core_archives,
    '-lgcc',
  ] + cc.get_supported_link_arguments('-no-pie'),
  # It has no libc for a sanitizer, for coverage, or for the sqrt() that -O0 would call.
  override_options: [
    'c_std=gnu11',
    'optimization=2',
    'b_sanitize=none',
    'b_coverage=false',
    'b_lto=false',
    'b_pie=false',
  ],
  install: true,
  install_dir: tool_dir,
)
