#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""embed.py PROGRAM SOURCE: writes the copier's bytes as C."""
import pathlib
import sys

image = pathlib.Path(sys.argv[1]).read_bytes()
rows = (",".join(map(str, image[at:at + 32])) for at in range(0, len(image), 32))
pathlib.Path(sys.argv[2]).write_text(
    '#include "copier/image.h"\n'
    f"const size_t pp_copier_image_size = {len(image)};\n"
    "const unsigned char pp_copier_image[] = {\n" + ",\n".join(rows) + "};\n")
