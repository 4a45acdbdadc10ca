# The suite compiles its own programs, so nothing here is needed to build or install.
# Debian's pytest belongs to /usr/bin/python3, which need not be the python3 first on PATH.
pytest = find_program('pytest-3', 'pytest', required: false)
if pytest.found()
  has_cpp = add_languages('cpp', native: false, required: false)
  test(
    'pytest',
    pytest,
    # Meson runs the unit tests itself.
    args: ['-q', '-n', 'auto', '-p', 'no:cacheprovider', '--ignore', 'tests/test_unit.py'],
    workdir: meson.project_source_root(),
    env: {
      'CC': cc.cmd_array()[-1],
      'CXX': has_cpp ? meson.get_compiler('cpp').cmd_array()[-1] : 'c++',
      'PEAKPROF_TEST_BUILD': meson.project_build_root(),
      'PEAKPROF_TEST_SANITIZE': get_option('b_sanitize'),
      # Meson's random filling of the heap would change instruction counts from run to run.
      'MALLOC_PERTURB_': '0',
    },
    timeout: 1800,
  )
else
  test(
    'pytest',
    find_program('sh'),
    args: ['-c', 'echo "pytest is missing: install it and reconfigure, or run scripts/test"; exit 1'],
  )
endif

subdir('unit')
