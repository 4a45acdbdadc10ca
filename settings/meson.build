# Parsers of what users type. These call no host function.
parser_sources = files('cost_table.c', 'function_names.c', 'quantity.c', 'spelling.c', 'table.c')
path_pattern_sources = files('path_pattern.c')
settings_sources = parser_sources + path_pattern_sources + files('settings.c', 'test_case.c')
