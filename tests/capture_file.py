# SPDX-License-Identifier: MIT
"""Reads and writes captures as doc/format.md describes them, with none of the product's code."""
import dataclasses
import struct

(PADDING, END, PROCESS, WARNING, MODULE, REGION, STACK, ROW, CALLER, PEAK, LOG, TREE, SYMBOL,
 ORIGIN, CANDIDATE, MERGE, HISTOGRAM, OWNER, STRETCHES, RUNS, LINES, THREAD,
 WAIT, HAZARD) = range(1, 25)
FILE_HEADER = struct.Struct("<8sII")
SECTION_HEADER = struct.Struct("<2H5I")
ARRAY = struct.Struct("<3I")
ALL_ONES = 2**64 - 1
DETERMINISTIC, EXACT_TREES = 1, 2

# Each record's fields in order: a code of `struct`, or "a" for an array.
FIELDS = {kind: dict(field.split(":") for field in fields.split()) for kind, fields in {
    PROCESS: """run_id:Q process_id:Q pid:Q started:Q rank:q epoch:Q model_digest:Q complete:I
        abilities:I peaks:I log:I sample_hz:I cause_source:I metrics:a incidents:a backend:16s
        counter:16s valgrind:32s processor:64s libc:64s host:80s model:256s program:256s
        clock_zero:Q perf_map:40s
        clock_origin:Q ns_per_tick:Q watched:I whose_work:I test_case:256s variant:Q""",
    WARNING: "code:I text:a region:a unused:I",
    MODULE: "file_size:Q modified:Q index:I build_id:a path:a exports:a",
    REGION: """name:a budgets:a incidents:a unused:I unmeasured_budget:32s jobs_begun:Q
        jobs_dropped:Q rates:a test_case:a variants:a unused_too:I""",
    STACK: "frames:a unused:I",
    ROW: """region:I origin:I thread_serial:I threads:I thread:64s metrics:a recent_intervals:a
        epoch:Q begun:Q closed:Q last_begin:Q longest_interval:Q longest_interval_iteration:Q
        pending_bucket:Q cancelled:Q off_cpu_ns:Q page_faults:Q warmup:48s nested_cost:Q
        outer_region:I unused:I
        blocked_ns:Q interval_floor:Q in_intervals:48s longest_intervals:216s
        suspended_ns:Q jobs_ended:Q last_entry:Q open_visits:Q parts:a has_more_parts:I""",
    HISTOGRAM: "row:I blocks:a",
    CALLER: "row:I stack:I figures:48s",
    PEAK: """row:I origin:I kind:H flags:H stack:I iteration:Q began:Q score:Q thread:64s values:a
        evidence:a tags:a nodes:a file:a cause:I signature:Q occurrences:Q era:I stretches:a
        lines:a unused:I last_begin:Q
        ended:Q thread_id:I omitted_parts:I parts:a visits:a visit_count:Q suspended_ns:Q
        budget:Q budget_metric:I unused_too:I""",
    LOG: "page:Q row:I entries:a values:a tags:a process:Q",
    TREE: "epoch:Q region:I first:I nodes:a era:I",
    STRETCHES: "divisor:Q stretches:a steps:a",
    RUNS: "epoch:Q region:I first:I totals:a unused:I",
    LINES: "typical_iterations:Q region:I lines:a",
    SYMBOL: "code:Q line:Q function:a file:a frames:a unused:I",
    ORIGIN: "run_id:Q process_id:Q pid:Q rank:q host:80s epoch:Q progress:Q clock_zero:Q",
    CANDIDATE: "function:Q worst_call:Q per_call:48s within:Q phase:Q",
    THREAD: "thread_id:I paused:I name:64s",
    HAZARD: """epoch:Q count:Q iterations:Q first_iteration:Q region:I kind:H is_warmup:H name:a
        frames:a inner_frames:I unused:I""",
    WAIT: """peak:I region:I kind:H flags:H thread_id:I seen:Q amount:Q in_intervals:Q usual:Q
        syscall:a file:a frames:a other_thread:a other_syscall:a other_frames:a other_id:I
        unused:I other_ns:Q""",
    MERGE: "processes:Q",
    OWNER: """run_id:Q process_id:Q pid:Q started:Q rank:q began:Q seen:Q place:Q asked_name:Q
        live_size:Q state:I run_is_named:H has_path:H live_file:4096s output_file:4096s""",
}.items()}


@dataclasses.dataclass
class Array:
    stride: int = 1
    data: bytes = b""
    count: int = None  # by default, as many as `data` holds

    def items(self):
        return [self.data[at:at + self.stride] for at in range(0, len(self.data), self.stride or 1)]


def array(items):
    return Array(len(items[0]), b"".join(items)) if items else Array()


def text(raw):
    return Array(1, raw)


@dataclasses.dataclass
class Section:
    type: int
    id: int = 0
    body: bytes = b""
    fixed_size: int = 0  # as in format 1

    def fields(self):
        found, at = {}, 0
        for name, form in FIELDS[self.type].items():
            if form == "a":
                offset, stride, count = ARRAY.unpack_from(self.body, at)
                found[name] = Array(stride, self.body[offset - 24:][:stride * count], count)
            else:
                (found[name],) = struct.unpack_from("<" + form, self.body, at)
            at += size_of(form)
        return found

    def changed(self, **fields):
        return record(self.type, self.id, **{**self.fields(), **fields})

    def live(self):
        body = padded(self.body)
        return SECTION_HEADER.pack(self.type, self.fixed_size, self.id, 24 + len(body), 0, 0,
                                   0) + body

    def packed(self):
        body = padded(self.body)
        plain, words = words_of(body), []
        for first in range(0, len(plain), 64):
            group = plain[first:first + 64]
            words += [sum(1 << i for i, word in enumerate(group) if word), *filter(None, group)]
        head = [self.type, self.fixed_size, self.id, 24 + len(body), 24 + 8 * len(words)]
        checksum = 1
        for word in [*words_of(struct.pack("<2H3I", *head)), *words]:
            checksum = (checksum ^ word) * 0x9e3779b97f4a7c15 & ALL_ONES
            checksum ^= checksum >> 32
        return SECTION_HEADER.pack(*head, 0, checksum & 0xffffffff) + bytes_of(*words)


def size_of(form):
    return ARRAY.size if form == "a" else struct.calcsize("<" + form)


def padded(data):
    return data + bytes(-len(data) % 8)


def record(section_type, number=0, /, new_fields=b"", **fields):
    """`new_fields` follow the known ones, as a later release's would."""
    forms, new_fields = FIELDS[section_type], padded(new_fields)
    assert fields.keys() <= forms.keys()
    fixed_size = 24 + sum(map(size_of, forms.values())) + len(new_fields)
    fixed = tail = b""
    for name, form in forms.items():
        if name not in fields:
            fixed += bytes(size_of(form))
        elif form == "a":
            items = fields[name]
            count = items.count or len(items.data) // (items.stride or 1)
            fixed += ARRAY.pack(fixed_size + len(tail), items.stride, count)
            tail += padded(items.data)
        else:
            fixed += struct.pack("<" + form, fields[name])
    return Section(section_type, number, fixed + new_fields + tail, fixed_size)


def words_of(data):
    return struct.unpack(f"<{len(data) // 8}Q", data)


def bytes_of(*words):
    return struct.pack(f"<{len(words)}Q", *words)


def pack(sections, version=2):
    """A section may also be bytes that are packed already."""
    parts = [each if isinstance(each, bytes) else each.packed() for each in sections]
    end = Section(END, fixed_size=24 if version > 1 else 0)
    return FILE_HEADER.pack(b"PEAKPROF", version, 1) + b"".join(parts) + end.packed()


def live(sections, version=2):
    parts = [each.live() for each in sections]
    return FILE_HEADER.pack(b"PEAKPROF", version, 0) + b"".join(parts) + bytes(64)


def version_of(data):
    return FILE_HEADER.unpack_from(data)[1]


def layout(data):
    """Yields (type, start, end) of each section of a packed or a live capture."""
    start = FILE_HEADER.size
    while start < len(data):
        kind, _, _, size, packed_size, _, _ = SECTION_HEADER.unpack_from(data, start)
        if not size:
            return
        yield kind, start, (start := start + (packed_size or size))


def unpack(data):
    """The sections of a packed capture, without its END."""
    sections = []
    for kind, start, end in layout(data):
        _, fixed_size, number, size, _, _, _ = SECTION_HEADER.unpack_from(data, start)
        words = iter(words_of(data[start + 24:end]))
        plain = [next(words) if mask >> i & 1 else 0 for mask in words for i in range(64)]
        sections.append(Section(kind, number, bytes_of(*plain)[:size - 24], fixed_size))
    return sections[:-1]


def records(data, kind):
    """The fields of each such record, by its id."""
    return {each.id: each.fields() for each in unpack(data) if each.type == kind}


def process():
    """A complete run with one metric, that keeps 1,000 peaks."""
    return record(PROCESS, pid=1, rank=-1, complete=1, abilities=DETERMINISTIC | EXACT_TREES,
                  peaks=1000, backend=b"valgrind",
                  metrics=array([struct.pack("<Q128s", 0, b"instructions")]))


def region(number, name):
    return record(REGION, number, name=text(name))


def figures(costs):
    squares = sum(cost * cost for cost in costs)
    return bytes_of(len(costs), ALL_ONES - min(costs), max(costs), sum(costs) & ALL_ONES,
                    squares & ALL_ONES, squares >> 64 & ALL_ONES)


def row(number, region_id, costs=()):
    return record(ROW, number, region=region_id, threads=1, thread=b"main" if costs else b"",
                  metrics=array([figures(costs) + bytes(8)] if costs else []))


def symbol(number, function, file=b"", line=0):
    return record(SYMBOL, number, function=text(function), file=text(file), line=line)


def code(symbol_id):
    return 0xffff << 48 | symbol_id


def stack(number, codes):
    return record(STACK, number, frames=Array(8, bytes_of(*codes)))


def module(index, path, build_id=b""):
    return record(MODULE, index=index, file_size=index, path=text(path), build_id=text(build_id))


def peak(row_id, cost, stack_id=0, nodes=()):
    """A node is (code, calls, total, parent), and may end in its call site."""
    items = [bytes_of(function, sum(site), calls, total, parent)
             for function, calls, total, parent, *site in nodes]
    return record(PEAK, row=row_id, kind=1, stack=stack_id, thread=b"main",
                  values=Array(8, bytes_of(cost)), nodes=array(items))
