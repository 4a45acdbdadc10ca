# SPDX-License-Identifier: MIT
"""A cut, corrupted or hostile capture gets a report of what is sound, or one clear refusal."""
import json
import os
import random
import signal
import struct

import pytest

import capture_file as cf
import harness
from harness import GOLDEN, REPORT, region, walk
from hosting import passes

# A sanitizer reserves terabytes of addresses, so only the plain build runs under the cap.
CAPPED = ["prlimit", f"--as={384 << 20}"] if harness.SANITIZE == "none" else []
BEGINNING = [cf.process(), cf.region(1, b"step"), cf.row(2, 1, [100])]


def message(result):
    assert (result.returncode, result.stdout) == (2, "")
    (line,) = result.stderr.splitlines()
    assert line.startswith("peakprof-report: input: ")
    return line


def show(work, data, *options):
    (work.folder / "input").write_bytes(data)
    return work.run(*CAPPED, REPORT, "show", *options, "input", status=None)


def read(work, data):
    """The capture as JSON, or None if it was refused."""
    result = show(work, data, "--format=json")
    if result.returncode:
        message(result)
        return None
    return json.loads(result.stdout)


def warns(capture, text):
    return not capture["complete"] and any(text in each for each in capture["warnings"])


def facts(capture):
    """What must never be wrong, however much else is missing."""
    found = set()
    for each in capture["regions"]:
        found |= {(each["name"], thread["name"], thread["count"], thread.get("sum"))
                  for thread in each["threads"]}
        found |= {(each["name"], peak["iteration"], peak["cost"], str(peak["tags"]))
                  for peak in each["peaks"]}
    return found


@pytest.fixture(params=["v1-valgrind", "v1-merged", "migrated"])
def sound(request, work):
    if request.param != "migrated":
        return (GOLDEN / f"{request.param}.capture").read_bytes()
    work.report("merge", "-o", "migrated", GOLDEN / "v1-valgrind.capture")
    return (work.folder / "migrated").read_bytes()


@pytest.mark.quick
@pytest.mark.parametrize("data, reason", [
    (b"", "empty"),
    (b"PEAKPROF", "not a peakprof capture"),
    (b"# callgrind format\nevents: Ir\n", "not a peakprof capture"),
    (b'{"schema": 1, "regions": []}', "not a peakprof capture"),
    (bytes(4096), "not a peakprof capture"),
    (cf.pack([]), "cut or damaged"),
    (cf.pack(BEGINNING, version=3), "format version 3"),
], ids=["empty", "magic", "callgrind", "json", "zeros", "no_run", "newer"])
def test_what_cannot_be_read_gets_one_message(work, data, reason):
    assert reason in message(show(work, data))
    assert reason in message(work.report("merge", "-o", "out", "input", status=2))
    assert not (work.folder / "out").exists()


@pytest.mark.parametrize("make, reason", [
    (os.mkdir, "not a regular file"),
    (os.mkfifo, "not a regular file"),
    (lambda path: None, "No such file"),
    (lambda path: path.symlink_to("live/peakprof-live-1-a"), "PEAKPROF_LIVE_DIR"),
], ids=["folder", "pipe", "missing", "lost_live_file"])
def test_what_is_no_file_gets_one_message(work, make, reason):
    make(work.folder / "input")
    assert reason in message(work.report("input", status=2))


def test_cut_capture_gives_what_precedes_the_cut(work, sound):
    whole = facts(read(work, sound))
    _, _, described = next(cf.layout(sound))
    before = set()
    for _, start, end in cf.layout(sound):
        for size in (start, end - 3):
            capture = read(work, sound[:size])
            assert (capture is None) == (size < described)
            if capture:
                assert warns(capture, "cut short") and before <= facts(capture) <= whole
                before = facts(capture)
    assert before == whole
    assert "holds no region" in show(work, sound[:described]).stdout


def test_flipped_bit_is_noticed_or_changes_nothing(work, sound):
    whole, chance = read(work, sound), random.Random(1)
    for _, start, end in cf.layout(sound):
        for at in (start + chance.randrange(24), chance.randrange(start, end)):
            data = bytearray(sound)
            data[at] ^= 1 << chance.randrange(8)
            capture = read(work, data)
            if capture and capture != whole:
                assert warns(capture, "damaged") and facts(capture) <= facts(whole), at


@pytest.mark.parametrize("kind", [cf.END, cf.PADDING, 99])
def test_peak_whose_type_is_damaged_does_not_vanish_silently(work, kind):
    damaged = struct.pack("<H", kind) + cf.peak(2, 100).packed()[2:]
    capture = read(work, cf.pack([*BEGINNING, damaged, cf.peak(2, 50)]))
    assert warns(capture, "unsound: 1 record")
    assert [peak["cost"] for peak in region(capture, "step")["peaks"]] == [50]


def test_captures_joined_by_cat_are_not_taken_for_one(work, sound):
    assert warns(read(work, sound + sound), f"{len(sound):,} bytes behind")


def grown(section):
    """With a new field at the end of the record, and of each item that is a struct or a number."""
    fields = section.fields()
    for name, items in fields.items():
        if isinstance(items, cf.Array) and items.stride > 1 and name != "tags":
            fields[name] = cf.array([item + b"new item" for item in items.items()])
    return cf.record(section.type, section.id, new_fields=b"new field", **fields)


@pytest.mark.parametrize("form", [cf.pack, cf.live])
def test_fields_of_a_later_release_are_skipped(host, form):
    host.script(passes(1, 2, 3), LOG=4, CALLERS=1)
    host.work.report("merge", "-o", "merged", "capture", "capture")
    for name in "capture", "merged":
        data = (host.work.folder / name).read_bytes()
        assert read(host.work, form(map(grown, cf.unpack(data)))) == read(host.work, data)


def test_records_of_a_later_release_are_skipped_with_a_warning(work):
    later = [cf.Section(1000, 0, b"a new kind of section", 24), cf.peak(2, 100).changed(kind=99)]
    capture, without = read(work, cf.pack(BEGINNING + later)), read(work, cf.pack(BEGINNING))
    warning = "skipped: 2 records that only a newer peakprof can read"
    assert capture == {**without, "warnings": [warning]}


def test_damaged_live_file_gives_what_is_sound(host):
    host.script(passes(1, 2, 3), passes(1, name="late"), f"raise {signal.SIGKILL:d}",
                status=-signal.SIGKILL, COPIER="off")
    work, data = host.work, host.work.live_bytes()
    assert not warns(read(work, data), "damaged")
    *_, last_row = [start for kind, start, _ in cf.layout(data) if kind == cf.ROW]
    for broken in (data[:last_row + 100], data[:last_row] + bytes(24) + data[last_row + 24:]):
        capture = read(work, broken)
        assert warns(capture, "cut short") and region(capture, "step")["count"] == 3
    chance = random.Random(2)
    used = [at for at in range(0, len(data), 4) if any(data[at:at + 4])]
    for at in chance.sample(used, 40):
        capture = read(work, data[:at] + chance.randbytes(4) + data[at + 4:])
        assert capture is None or not capture["complete"]


def chain(depth):
    return [(cf.code(3), 1, 100, max(i - 1, 0)) for i in range(depth)]


@pytest.mark.parametrize("section", [
    cf.peak(2, 100, nodes=[(0, 1, 100, 0), (cf.code(3), 1, 50, 1)]),
    cf.peak(2, 100, nodes=chain(20_000)),
    cf.record(cf.PEAK, row=2, kind=1, nodes=cf.Array(40, count=2**32 - 1)),
    cf.record(cf.PEAK, row=2, kind=1, tags=cf.text(bytes(2049))),
    cf.record(cf.STACK, 4, frames=cf.Array(2**31, count=2)),
    cf.record(cf.LOG, row=2, entries=cf.Array(24, bytes(24))),
    cf.record(cf.TREE, region=1, nodes=cf.Array(0, count=2**32 - 1)),
    cf.record(cf.MODULE, index=1, build_id=cf.text(bytes(65))),
    cf.record(cf.HISTOGRAM, row=2, blocks=cf.Array(4, struct.pack("<HH", 65472, 0))),
    cf.Section(cf.CALLER, 0, bytes(8), fixed_size=80),
    cf.row(4, 77, [5]),
    cf.region(4, b"step"),
    cf.SECTION_HEADER.pack(cf.WARNING, 40, 0, 2**32 - 8, 24, 0, 0),
], ids=["own_parent", "deep_tree", "nodes", "tags", "frames", "log", "tree_page", "build_id",
        "bucket", "fixed_size", "no_region", "same_name", "packing_ratio"])
def test_unsound_record_is_left_out_and_counted(work, section):
    capture = read(work, cf.pack([*BEGINNING, cf.symbol(3, b"f"), section]))
    assert warns(capture, "unsound: 1 record") and region(capture, "step")["max"] == 100


@pytest.mark.parametrize("section", [
    cf.Section(cf.PEAK, 0, struct.pack("<8I", 2, 0, 1, 0, 0, 0, 0, 2**32 - 1)),
    cf.Section(cf.PEAK, 0, struct.pack("<8I", 2, 0, 1, 0, 0, 0, 2**32 - 1, 0)),
    cf.Section(cf.STACK, 4, cf.bytes_of(2**61)),
    cf.Section(cf.LOG, 0, struct.pack("<II", 2, 2**32 - 1)),
    cf.Section(cf.TREE, 0, struct.pack("<III", 1, 0, 2**32 - 1)),
    cf.Section(cf.MODULE, 0, struct.pack("<II", 1, 2**32 - 1)),
], ids=["nodes", "tags", "frames", "log", "tree_page", "build_id"])
def test_unsound_record_of_format_1_is_left_out_and_counted(work, section):
    data = (GOLDEN / "v1-merged.capture").read_bytes()
    capture = read(work, cf.pack([*cf.unpack(data), section], version=1))
    assert warns(capture, "unsound: 1 record") and facts(capture) == facts(read(work, data))


def test_children_that_overflow_their_parent_still_make_a_tree(work):
    nodes = [(0, 1, 100, 0), (0x10, 1, 90, 0), (0x20, 1, 80, 0)]
    capture = read(work, cf.pack([*BEGINNING, cf.peak(2, 100, nodes=nodes)]))
    tree = region(capture, "step")["peaks"][0]["tree"]
    assert sum(node["self"] for _, node in walk(tree)) == tree["total"]


LONG_NAME = cf.symbol(3, b"f" * 16_000)
BOMBS = {
    "rows": lambda: [cf.row(2, 1).packed()] * 100_000,
    "regions": lambda: [cf.record(cf.REGION).packed()] * 100_000,
    "stack_used_often": lambda: [
        LONG_NAME, cf.stack(4, [cf.code(3)] * 2000), *[cf.peak(2, 1, 4).packed()] * 1000],
    "name_used_often": lambda: [LONG_NAME, *[cf.peak(2, 1, nodes=chain(500)).packed()] * 400],
}


@pytest.mark.parametrize("bomb", [
    bomb if bomb.endswith("often") else pytest.param(bomb, marks=pytest.mark.unsanitized)
    for bomb in BOMBS])
def test_small_file_that_unpacks_to_gigabytes_is_refused(work, bomb):
    data = cf.pack(BEGINNING + BOMBS[bomb]())
    assert len(data) < 8 << 20 and "past the limit of" in message(show(work, data))
    if bomb.endswith("often"):  # the others pass only the lower limit of a capped process
        assert "past the limit of 2,048 MiB" in message(work.report("input", status=2))


@pytest.mark.unsanitized
def test_json_of_a_large_capture_fits_under_the_cap(work):
    peaks = [cf.peak(2, 1, 4).packed()] * 400
    capture = read(work, cf.pack([*BEGINNING, cf.stack(4, range(2, 1502)), *peaks]))
    assert sum(len(peak["stack"]) for peak in region(capture, "step")["peaks"]) == 400 * 1500


def test_endless_name_is_cut_and_marked(work):
    data = cf.pack([*BEGINNING, cf.symbol(3, b"f" * 1_000_000), cf.stack(4, [cf.code(3)]),
                    cf.peak(2, 100, 4)])
    name = region(read(work, data), "step")["peaks"][0]["stack"][0]["function"]
    assert len(name.encode()) == 16_384 and name.endswith("f…")


def test_module_that_is_no_binary_shows_as_offsets(work):
    os.mkfifo(work.folder / "pipe")
    (work.folder / "text").write_text("no ELF file")
    paths = [bytes(work.folder / name) for name in ("pipe", "text", "live", "gone")]
    modules = [cf.module(i, path) for i, path in enumerate(paths, 1)]
    stack = cf.stack(4, [i << 48 | 0x10 for i in range(1, 5)])
    capture = read(work, cf.pack([*BEGINNING, *modules, stack, cf.peak(2, 100, 4)]))
    assert harness.functions(region(capture, "step")["peaks"][0]["stack"]) == [
        "pipe+0x10", "text+0x10", "live+0x10", "gone+0x10"]
    assert len(capture["warnings"]) == 4


def test_one_binary_named_by_many_modules_is_loaded_once(work, build):
    program = build("show/stacks.c", "-Wl,--build-id=0x12345678")
    modules = [cf.module(i, bytes(program), b"\x12\x34\x56\x78") for i in range(1, 2001)]
    stack = cf.stack(4, [i << 48 for i in range(1, 2001)])
    (work.folder / "input").write_bytes(cf.pack([*BEGINNING, *modules, stack]))
    result = work.run("prlimit", "--nofile=32", REPORT, "--format=json", "input")
    assert json.loads(result.stdout)["warnings"] == []


def test_merged_nodes_keep_their_addresses_and_frames(work, build):
    program = build("show/inlined_call.c", "-O2", "-no-pie", "-Wl,--build-id=0x12345678")
    function, site = (1 << 48 | int(word, 16) for word in work.run(program).stdout.split())
    nodes = [(0, 1, 100, 0), (function, 1, 60, 0, site), (function, 2, 30, 0, site - 1)]
    (work.folder / "input").write_bytes(cf.pack(
        [*BEGINNING, cf.module(1, bytes(program), b"\x12\x34\x56\x78"), cf.peak(2, 100, 0, nodes)]))
    work.report("merge", "-o", "once", "input")
    work.report("merge", "--sysroot", work.folder / "live", "-o", "twice", "once")
    data = (work.folder / "twice").read_bytes()
    assert data == (work.folder / "once").read_bytes()
    symbols = {cf.code(number): fields for number, fields in cf.records(data, cf.SYMBOL).items()}
    (module,), (peak,) = cf.records(data, cf.MODULE).values(), cf.records(data, cf.PEAK).values()
    assert (module["index"], module["path"].data) == (1, bytes(program))
    _, *children = map(cf.words_of, peak["nodes"].items())
    assert [(symbols[each[0]]["code"], symbols[each[1]]["code"], *each[2:4])
            for each in children] == [(function, site - 1, 2, 30), (function, site, 1, 60)]
    frames = [symbols[code] for code in cf.words_of(symbols[children[1][1]]["frames"].data)]
    source = (harness.PROGRAMS / "show" / "inlined_call.c").read_text().splitlines()
    assert [(each["function"].data, source[each["line"] - 1].strip()) for each in frames] == [
        (b"inlined", "callee();"), (b"main", "inlined();")]
    shown = work.load("twice")
    (child,) = region(shown, "step")["peaks"][0]["tree"]["children"]
    assert (child["function"], child["calls"], child["total"]) == ("callee", 3, 90)
    assert "modules" not in shown and shown["warnings"] == []


def test_largest_numbers_stay_exact_and_within_the_page(work):
    cost = 2**64 - 1
    nodes = [(0, cost, cost, 0), (0x10, cost, cost, 0)]
    data = cf.pack([cf.process(), cf.region(1, b"step"), cf.row(2, 1, [cost]),
                    cf.peak(2, cost, nodes=nodes)])
    assert region(read(work, data), "step")["max"] == cost
    text = show(work, data).stdout
    assert f"worst {cost:,}" in text and max(map(len, text.splitlines())) <= 100
