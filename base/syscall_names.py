#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""syscall_names.py COMPILER...: prints the target's system calls, as a C array's initialisers."""
import re
import subprocess
import sys

macros = subprocess.run([*sys.argv[1:], "-dM", "-E", "-"], input="#include <sys/syscall.h>\n",
                        check=True, text=True, stdout=subprocess.PIPE).stdout
for name, number in sorted(re.findall(r"^#define __NR_([a-z_]\w*) (.*)", macros, re.M)):
    print(f'{{{number}, "{name}"}},')
