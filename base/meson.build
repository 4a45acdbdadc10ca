text_sources = files('text.c')
file_sources = files('files.c', 'process.c')
core_kind_sources = files('core_kinds.c')
base_sources = text_sources + file_sources + files('memory.c', 'message.c')
syscall_names_command = [find_program('syscall_names.py'), cc.cmd_array()]
