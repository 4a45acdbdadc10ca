project(
  'peakprof',
  'c',
  version: '0.1.0',
  license: ['MIT', 'GPL-2.0-or-later'],
  meson_version: '>=0.61.0',
  default_options: ['c_std=c11', 'buildtype=debugoptimized', 'warning_level=2'],
)

cc = meson.get_compiler('c')
fs = import('fs')

strict_warnings = cc.get_supported_arguments(
  '-Wconversion',
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wmissing-prototypes',
  '-Wformat=2',
  '-Wno-format-nonliteral',
  '-Wundef',
  '-Wvla',
  '-Wwrite-strings',
)
if get_option('b_sanitize') == 'thread'
  # Our fences order writes for a reader in another process, which ThreadSanitizer does not see.
  strict_warnings += cc.get_supported_arguments('-Wno-tsan')
endif
add_project_arguments('-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64', language: 'c')

papi = dependency('papi', required: get_option('papi'))
valgrind = dependency('valgrind', required: get_option('valgrind'))
can_hook = host_machine.cpu_family() == 'x86_64' and get_option('tools').allowed()
zydis = dependency('', required: false)
if can_hook
  zydis = cc.find_library('Zydis', has_headers: ['Zydis/Zydis.h'], required: get_option('hooks'))
endif
# Version 4 changed the decoder's calls.
have_hooks = zydis.found() and cc.has_function('ZydisDecoderDecodeOperands', dependencies: zydis)
threads = dependency('threads')
maths = cc.find_library('m')
dl = cc.find_library('dl', required: false)

tool_dir = get_option('libdir') / 'peakprof'
config = configuration_data()
config.set_quoted('PP_VERSION', meson.project_version())
config.set10('PP_HAVE_FIND_OBJECT', cc.has_function('_dl_find_object'))
config.set10('PP_HAVE_HOOKS', have_hooks)
config.set10('PP_HAVE_VALGRIND_HEADER', valgrind.found())
config.set_quoted('PP_PAPI_LIBDIR', papi.found() ? papi.get_variable('libdir') : '')
config.set_quoted('PP_TOOL_DIR', get_option('prefix') / tool_dir)
config.set_quoted('PP_TOOL_DIR_FROM_BIN', '..' / tool_dir)
# Sources name another folder's headers from here, where config.h is too.
top_include = include_directories('.')

subdir('base')
subdir('format')
subdir('settings')
subdir('storage')
subdir('copier')
subdir('code')
subdir('recorder')
subdir('plan')
subdir('engine')
subdir('vgtool')
configure_file(output: 'config.h', configuration: config)
subdir('launch')
subdir('include')
subdir('lib')
subdir('search')
subdir('replay')
subdir('packaging')

build_extras = not meson.is_subproject()
if get_option('tools').allowed()
  subdir('tools')
endif
if build_extras
  subdir('man')
endif
if get_option('examples') and build_extras
  subdir('examples')
endif
if get_option('tests') and build_extras
  subdir('tests')
  if is_variable('report') and cc.get_id() == 'clang'
    subdir('fuzz')
  endif
endif
