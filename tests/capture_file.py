# SPDX-License-Identifier: MIT
"""Reads and writes captures as doc/format.md describes them, with none of the product's code."""
import dataclasses
import struct

(PADDING, END, PROCESS, WARNING, MODULE, REGION, STACK, ROW, CALLER, PEAK, LOG, TREE, SYMBOL,
 ORIGIN, CANDIDATE, MERGE) = range(1, 17)
FILE_HEADER = struct.Struct("<8sII")
SECTION_HEADER = struct.Struct("<6I")
ALL_ONES = 2**64 - 1
# Offsets in a section's body.
PROCESS_BACKEND, PROCESS_HOST, PROCESS_PROGRAM, PROCESS_METRICS = 544, 736, 1072, 1840
MODULE_PATH = 88


@dataclasses.dataclass
class Section:
    type: int
    id: int = 0
    body: bytes = b""

    def put_text(self, offset, size, text):
        self.body = self.body[:offset] + text.ljust(size, b"\0") + self.body[offset + size:]

    def packed(self):
        body = self.body + bytes(-len(self.body) % 8)
        plain, words = words_of(body), []
        for first in range(0, len(plain), 64):
            group = plain[first:first + 64]
            words += [sum(1 << i for i, word in enumerate(group) if word), *filter(None, group)]
        head = [self.type, self.id, 24 + len(body), 24 + 8 * len(words)]
        checksum = 1
        for word in [*words_of(struct.pack("<4I", *head)), *words]:
            checksum = (checksum ^ word) * 0x9e3779b97f4a7c15 & ALL_ONES
            checksum ^= checksum >> 32
        return SECTION_HEADER.pack(*head, 0, checksum & 0xffffffff) + bytes_of(*words)


def words_of(data):
    return struct.unpack(f"<{len(data) // 8}Q", data)


def bytes_of(*words):
    return struct.pack(f"<{len(words)}Q", *words)


def pack(sections, version=1):
    """A section may also be bytes that are packed already."""
    parts = [each if isinstance(each, bytes) else each.packed() for each in sections]
    return FILE_HEADER.pack(b"PEAKPROF", version, 1) + b"".join(parts) + Section(END).packed()


def layout(data):
    """Yields (type, start, end) of each section of a packed or a live capture."""
    start = FILE_HEADER.size
    while start < len(data):
        kind, _, size, packed_size, _, _ = SECTION_HEADER.unpack_from(data, start)
        if not size:
            return
        yield kind, start, (start := start + (packed_size or size))


def unpack(data):
    """The sections of a packed capture, without its END."""
    sections = []
    for kind, start, end in layout(data):
        _, number, size, _, _, _ = SECTION_HEADER.unpack_from(data, start)
        words = iter(words_of(data[start + 24:end]))
        plain = [next(words) if mask >> i & 1 else 0 for mask in words for i in range(64)]
        sections.append(Section(kind, number, bytes_of(*plain)[:size - 24]))
    return sections[:-1]


def process():
    """A complete run with one metric, that keeps 1,000 peaks."""
    head = struct.pack("<QQqQ3I", 1, 0, -1, 0, 1, 1, 1000)
    section = Section(PROCESS, 0, head.ljust(3376, b"\0"))
    section.put_text(PROCESS_BACKEND, 16, b"valgrind")
    section.put_text(PROCESS_METRICS, 128, b"instructions")
    return section


def region(number, name):
    return Section(REGION, number, bytes_of(*[ALL_ONES] * 12) + name + b"\0")


def figures(costs):
    squares = sum(cost * cost for cost in costs)
    return bytes_of(len(costs), ALL_ONES - min(costs), max(costs), sum(costs) & ALL_ONES,
                    squares & ALL_ONES, squares >> 64 & ALL_ONES)


def row(number, region_id, costs=(), thread=b"main"):
    head = struct.pack("<4I64s", region_id, 0, 0, 1, thread)
    return Section(ROW, number, head + bytes(120) + figures(costs) if costs else head[:16])


def symbol(number, function, file=b"", line=0):
    return Section(SYMBOL, number, bytes_of(line) + function + b"\0" + file + b"\0")


def code(symbol_id):
    return 0xffff << 48 | symbol_id


def stack(number, codes):
    return Section(STACK, number, bytes_of(len(codes), *codes))


def module(index, path, build_id=b""):
    return Section(MODULE, 0, struct.pack("<II64sQQ", index, len(build_id), build_id, index, 0) +
                   path + b"\0")


def peak(row_id, cost, stack_id=0, nodes=()):
    """A node is (code, calls, total, parent)."""
    head = struct.pack("<8I16x64s40xQ", row_id, 0, 1, 0, stack_id, 0, 0, len(nodes), b"main", cost)
    tree = b"".join(bytes_of(*node) for node in nodes)
    return Section(PEAK, 0, head.ljust(2296, b"\0") + tree if nodes else head)
