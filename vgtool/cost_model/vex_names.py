#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""Lists the types and operations of an installed libvex_ir.h: vex_names.py HEADER OUTPUT"""
import pathlib
import re
import sys


def main(header: str, output: str) -> None:
    text = pathlib.Path(header).read_text(errors="replace")
    code = re.sub(r"/\*.*?\*/|//[^\n]*", "", text, flags=re.DOTALL)
    lines = []
    for macro, prefix in (("TYPE", "Ity"), ("OPERATION", "Iop")):
        members = code[code.index(f"{prefix}_INVALID"):].split("}")[0]
        names = re.findall(rf"\b{prefix}_\w+", members)[1:]
        lines += [f"{macro}({name})\n" for name in names]
    pathlib.Path(output).write_text("".join(lines))


if __name__ == "__main__":
    main(*sys.argv[1:])
