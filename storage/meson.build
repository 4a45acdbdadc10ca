storage_sources = files('claim.c', 'live_file.c', 'owner.c', 'packer.c')
