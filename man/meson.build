scdoc = find_program('scdoc', native: true, required: get_option('man'))
if not scdoc.found()
  subdir_done()
endif

pages = ['peakprof.7', 'peakprof-search.7']
if get_option('tools').allowed()
  pages += ['peakprof-report.1', 'peakprof-run.1']
endif
foreach page : pages
  custom_target(
    page,
    input: page + '.scd',
    output: page,
    command: scdoc,
    feed: true,
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man' + page.split('.')[1],
  )
endforeach
