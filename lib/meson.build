library_host_sources = files('host/lock.c', 'host/mapping.c', 'host/stderr.c', 'host/system.c')
library_sources = recorder_sources + launch_sources + library_host_sources + core_kind_sources + files(
  'backend_choice.c',
  'counters/backend.c',
  'counters/perf_events.c',
  'counters/perf_groups.c',
  'callgrind_options.c',
  'clock_backend.c',
  'foreign_tools.c',
  'host/fork_mark.c',
  'host/mode.c',
  'kernel/causes.c',
  'kernel/clock.c',
  'kernel/counter.c',
  'kernel/cpu_timer.c',
  'kernel/perf.c',
  'kernel/real_clock.c',
  'kernel/seccomp.c',
  'peakprof.c',
  'perf_backend.c',
  'stacks/call_paths.c',
  'stacks/loaded_files.c',
  'stacks/sample_tree.c',
  'startup.c',
  'threads/callback.c',
  'threads/extras.c',
  'threads/measure.c',
  'threads/measure_jobs.c',
  'threads/reentry.c',
  'threads/sampler.c',
  'threads/sampling.c',
  'threads/thread.c',
  'threads/unsampled.c',
  'unwind/allocator.c',
  'unwind/arm_tables.c',
  'unwind/eh_frame.c',
  'unwind/expression.c',
  'unwind/frame_rules.c',
  'unwind/known_rules.c',
  'unwind/memory_probe.c',
  'unwind/objects.c',
  'unwind/registers.c',
  'unwind/unwinder.c',
  'vg_backend.c',
)
if papi.found()
  library_sources += files(
    'counters/papi_descriptors.c',
    'counters/papi_events.c',
    'counters/papi_library.c',
    'papi_backend.c',
  )
else
  library_sources += files('papi_absent.c')
endif

# Only the headers: PAPI is loaded at run time, and Valgrind's archives are GPL.
library_headers = []
foreach package : [papi, valgrind]
  library_headers += package.partial_dependency(compile_args: true, includes: true).as_system()
endforeach
system_libraries = [threads, dl, maths]

library_arguments = strict_warnings + [
  '-DPEAKPROF_BUILDING',
  '-fasynchronous-unwind-tables',
  '-fno-math-errno',
  # A sample in our code is known by the API's frame above it.
  '-fno-optimize-sibling-calls',
  '-fno-plt',
  # Packing a begin's stores into vectors only slows it.
  '-fno-tree-slp-vectorize',
  # `rep stos` takes longer to start than a call of memset does to end.
  cc.get_supported_arguments('-mstringop-strategy=libcall'),
]
library_link_arguments = [
  '-Wl,--version-script=' + meson.current_source_dir() / 'peakprof.map',
  # Threads keep pointers into the library, and nothing of it may be bound lazily in a handler.
  '-Wl,-z,nodelete,-z,now',
]

libpeakprof = both_libraries(
  'peakprof',
  library_sources,
  include_directories: [public_include, top_include],
  c_args: library_arguments,
  link_args: library_link_arguments,
  link_depends: 'peakprof.map',
  gnu_symbol_visibility: 'hidden',
  dependencies: library_headers + system_libraries,
  version: '1.0.0',
  install: true,
)

peakprof_dep = declare_dependency(
  link_with: get_option('default_library') == 'static' ? libpeakprof.get_static_lib() : libpeakprof,
  include_directories: public_include,
)
meson.override_dependency('peakprof', peakprof_dep)

if have_hooks
  subdir('hooks')
endif
