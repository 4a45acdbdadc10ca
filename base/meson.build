text_sources = files('text.c')
file_sources = files('files.c', 'process.c')
base_sources = text_sources + file_sources + files('memory.c', 'message.c')
