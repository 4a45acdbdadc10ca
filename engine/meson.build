# A driver compiles the engine with the sources and arguments of its guest's processor.
engine_sources = files(
  'bundle.c',
  'fibers.c',
  'follow.c',
  'map.c',
  'region_tree.c',
  'shadow_stack.c',
  'stretches.c',
  'thread.c',
  'track.c',
  'typical.c',
)
# Needs recorder_sources too.
engine_capture_sources = files('capture.c', 'region_runs.c', 'signature.c')

engines = {}
foreach arch, stack_switch : {
  'x86_64': 'arch/by_stack_pointer.c',
  'arm64': 'arch/by_stack_pointer.c',
  'cortex_m': 'arch/by_address.c',
}
  engines += {
    arch: declare_dependency(
      sources: engine_sources + files(stack_switch),
      compile_args: '-DPP_GUEST_ARCH="engine/arch/@0@.h"'.format(arch),
    ),
  }
endforeach
