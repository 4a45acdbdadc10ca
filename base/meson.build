text_sources = files('text.c')
file_sources = files('files.c')
base_sources = text_sources + file_sources + files('message.c')
