# What peakprof-run preloads for a native --function: the whole library, and the hooks.
hook_options = {
  'include_directories': [public_include, top_include],
  'gnu_symbol_visibility': 'hidden',
}
quick_hooks = static_library(
  'quick_hooks',
  'quick.c',
  c_args: library_arguments + ['-mgeneral-regs-only', '-fno-stack-protector'],
  override_options: ['b_sanitize=none', 'b_coverage=false', 'b_lto=false'],
  pic: true,
  kwargs: hook_options,
)
shared_module(
  'peakprof-hooks',
  'calls.c',
  'children.c',
  'exceptions.c',
  'loaded.c',
  'patch.c',
  'thunks.c',
  'trampoline.S',
  plan_sources,
  objects: [
    libpeakprof.get_shared_lib().extract_all_objects(recursive: true),
    quick_hooks.extract_all_objects(recursive: true),
  ],
  c_args: library_arguments,
  # Under that name it also serves a program that links libpeakprof.
  link_args: library_link_arguments + ['-Wl,-z,initfirst,-soname,libpeakprof.so.1'],
  dependencies: system_libraries,
  install: true,
  install_dir: tool_dir,
  kwargs: hook_options,
)
