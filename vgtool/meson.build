platform = valgrind.found() ? valgrind.get_variable('platform') : ''
processors = {'amd64-linux': 'x86_64', 'arm64-linux': 'arm64'}
have_tool = platform in processors
if have_tool
  valgrind_prefix = valgrind.get_variable('prefix')
  valgrind_libdir = valgrind.get_variable('libdir') / 'valgrind'
  valgrind_includedir = valgrind.get_variable('includedir')
  # RPM systems have valgrind.pc in one package, and these in another.
  have_tool = (
    fs.exists(valgrind_includedir / 'pub_tool_basics.h')
    and fs.exists(valgrind_libdir / 'libcoregrind-@0@.a'.format(platform))
  )
  if not have_tool and get_option('valgrind').enabled()
    error('Valgrind\'s tool headers or archives are missing; RPM systems have them in valgrind-tools-devel.')
  endif
endif
config.set10('PP_HAVE_TOOL', have_tool)
config.set_quoted('PP_VALGRIND_PLATFORM', platform)
config.set_quoted('PP_VALGRIND_VERSION', have_tool ? valgrind.version() : '')
if not have_tool
  config.set_quoted('PP_VALGRIND_LAUNCHER', '')
  warning('Building without the Valgrind tool, which needs x86-64 or arm64, and Valgrind\'s tool headers and archives.')
  subdir_done()
endif

processor = processors[platform]
vex_name = platform.split('-')[0]

# In a cross build pkg-config puts the sysroot before each path, which the device does not have.
sysroot = valgrind.get_variable('pc_sysrootdir', default_value: '/')
sysroot = sysroot == '/' ? '' : sysroot

# Debian's `valgrind` is a script that alters the program's environment.
launcher = valgrind_prefix / 'bin' / 'valgrind'
launcher += fs.exists(launcher + '.bin') ? '.bin' : ''
config.set_quoted('PP_VALGRIND_LAUNCHER', sysroot == '' ? launcher : launcher.replace(sysroot, ''))

# The core looks for its own files beside the tool.
preload = 'vgpreload_core-' + platform + '.so'
valgrind_files = valgrind_prefix / 'libexec' / 'valgrind'
if not fs.exists(valgrind_files / preload)
  valgrind_files = valgrind_libdir
endif
foreach name : [preload, 'default.supp']
  run_command('ln', '-sf', valgrind_files / name, meson.current_build_dir() / name, check: true)
  folder = sysroot == '' ? valgrind_files : valgrind_files.replace(sysroot, '')
  install_symlink(name, pointing_to: folder / name, install_dir: tool_dir)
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

processor_sources = files(
  'core/host_@0@.c'.format(processor),
  'core/stubs_@0@.c'.format(processor),
  'native/processor_@0@.c'.format(processor),
  'spins/decode_@0@.c'.format(processor),
)
wrapped_for_processor = []
if processor == 'x86_64'
  processor_sources += files(
    'native/float_ops.c',
    'native/float_state.c',
    'native/instrument_floats.c',
    'native/long_doubles.c',
    'native/scalar_loads.c',
    'native/trim_x86_64.c',
  )
  wrapped_for_processor = [
    'amd64g_check_ldmxcsr',
    'amd64g_create_mxcsr',
    'amd64g_dirtyhelper_XRSTOR_COMPONENT_1_EXCLUDING_XMMREGS',
    'amd64g_dirtyhelper_XSAVE_COMPONENT_1_EXCLUDING_XMMREGS',
    'amd64g_dirtyhelper_loadF80le',
    'vgPlain_sigframe_create',
    'vgPlain_sigframe_destroy',
  ]
endif

# The core's calls of these come to the tool.
wrapped = []
foreach name : wrapped_for_processor + [
  'LibVEX_Translate',
  'do_iropt_BB',
  'sanityCheckIRSB',
  'vgModuleLocal_read_debuginfo_dwarf3',
  'vgPlain_alloc_ThreadState',
  'vgPlain_getrlimit',
  'vgPlain_init_log_xml_sinks',
  'vgPlain_should_we_trace_this_child',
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
  processor_sources,
  'api.c',
  'compat/callgrind.c',
  'compat/cputil.c',
  'core/host.c',
  'core/images.c',
  'core/imports.c',
  'core/symbols.c',
  'core/threads.c',
  'cost_model/caches.c',
  'cost_model/instrument_caches.c',
  'cost_model/processors.c',
  'cost_model/table.c',
  'description.c',
  'hazards/hazards.c',
  'hazards/names.c',
  'hazards/places.c',
  'instrument.c',
  'instrument_calls.c',
  'instrument_lines.c',
  'instrument_locks.c',
  'main.c',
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
  'spins/clocks.c',
  'spins/decode.c',
  'spins/loops.c',
  'spins/paths.c',
  'spins/polls.c',
  'spins/spins.c',
  'spins/waits.c',
  'workers/actors.c',
  'workers/answers.c',
  'workers/shares.c',
  'workers/system_calls.c',
  'workers/team.c',
  'workers/turns.c',
  'workers/workers.c',
  dependencies: engines[processor],
  include_directories: [top_include],
  c_args: strict_warnings + [
    '-isystem' + valgrind_includedir,
    '-DPP_TOOL_ARCH="guest_@0@.h"'.format(processor),
    '-DVGA_@0@=1'.format(vex_name),
    '-DVGO_linux=1',
    '-DVGP_@0@_linux=1'.format(vex_name),
    '-DVGPV_@0@_linux_vanilla=1'.format(vex_name),
    '-U_FORTIFY_SOURCE',
    '-falign-functions=64',
    '-ffreestanding',
    '-fno-math-errno',
    '-fno-pie',
    '-fno-stack-protector',
    '-fno-strict-aliasing',
    '-fno-tree-slp-vectorize',
    # They would ask libc what the processor has.
    processor == 'arm64' ? cc.get_supported_arguments('-mno-outline-atomics') : [],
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
