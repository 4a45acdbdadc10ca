#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Joins the page's files into a C array: embed_page.py OUTPUT HEAD STYLE MODULE...

An import map of data: URLs lets the modules stay modules in a single file, with no bundler.
"""
import base64
import json
import pathlib
import sys


def main(output: pathlib.Path, head: pathlib.Path, style: pathlib.Path,
         *modules: pathlib.Path) -> None:
    imports = {
        f"page/{module.name}":
            "data:text/javascript;base64," + base64.b64encode(module.read_bytes()).decode()
        for module in modules}
    shell = b"".join([
        head.read_bytes(),
        b"<style>\n", style.read_bytes(), b"</style>\n",
        b'<script type="importmap">', json.dumps({"imports": imports}).encode(), b"</script>\n",
        b'<script type="module">import "page/main.js";</script>\n'])
    array = ",".join(map(str, shell))
    output.write_text(f"static const unsigned char page_shell[] = {{{array}}};\n")


if __name__ == "__main__":
    main(*map(pathlib.Path, sys.argv[1:]))
