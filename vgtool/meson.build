have_tool = false
config.set10('PP_HAVE_TOOL', have_tool)
config.set_quoted('PP_VALGRIND_PLATFORM', '')
config.set_quoted('PP_VALGRIND_VERSION', '')
config.set_quoted('PP_VALGRIND_LAUNCHER', '')
