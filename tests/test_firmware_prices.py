# SPDX-License-Identifier: MIT
"""Counts of Thumb-2 code, against hand counts from Arm DDI 0439D (3.3, 3.9.1 and 7.2.3)."""
import pytest

import harness
from firmware import TARGET, emulate, link, needs_tools
from harness import region, walk

pytestmark = needs_tools

P = 2  # the pipeline's refill
# Code, instructions, cycles. r0 and r1 point to RAM, r2 is 0, and a `bx lr` follows.
CASES = {
    "nothing": ("", 0, 0),
    "plain": ("adds r3, #1; add.w r3, r3, r2, lsl #2; movw r3, #9; clz r3, r3; uxtb r3, r3;"
              "ubfx r3, r3, #1, #2; cmp r3, #1; mov ip, r3; adr r3, 9f; nop; ssat r3, #8, r3;"
              "qadd r3, r3, r3; rev r3, r3; pld [r0]", 14, 14),
    "multiply": ("muls r3, r2; mla r3, r2, r2, r3; umull r3, ip, r2, r2; smlal r3, ip, r2, r2;"
                 "smlad r3, r2, r2, r3", 5, 5),
    "divide": ("udiv r3, r0, r1; sdiv r3, r0, r1", 2, 24),
    "loads_apart": ("ldr r3, [r0]; nop; ldrsb r3, [r0, r2]; nop; ldrh.w r3, [r0, #2]; nop;"
                    "ldr r3, 9f; nop; ldr r3, [sp]", 9, 14),
    "two_loads": ("ldr r3, [r0]; ldr ip, [r1]", 2, 3),
    "three_loads": ("ldr r3, [r0, r2]; ldr ip, [r1]; ldr r0, [r1, #4]", 3, 4),
    "load_of_an_address": ("ldr r3, [r0]; ldr r3, [r3]", 2, 4),
    "load_then_store": ("ldr r3, [r0, r2]; str r3, [r1, #20]", 2, 3),
    "load_then_indexed_store": ("ldr r3, [r0, r2]; str r0, [r1, r2]", 2, 3),
    "stores": ("str r2, [r1, #4]; strb.w r2, [r1, #5]; strh r2, [r1, r2]", 3, 4),
    "store_then_load": ("str r2, [r1, #4]; ldr r3, [r0]", 2, 3),
    "computed_address": ("adds r0, #4; ldr r3, [r0]", 2, 4),
    "exclusive": ("ldrex r3, [r1]; nop; strex ip, r3, [r1]", 3, 5),
    "pairs": ("ldrd r3, ip, [r0]; strd r3, ip, [r1]", 2, 6),
    "multiple": ("push {r4-r7}; ldm r0, {r4, r5, r6}; stm r1!, {r4, r5}; pop {r4-r7}", 4, 17),
    "wide_multiple": ("push {r4-r11}; pop {r4-r11}", 2, 18),
    "taken": ("b 1f; udf; 1: b.w 2f; udf; 2: cbz r2, 3f; udf; 3:", 3, 3 * (1 + P)),
    "not_taken": ("cbnz r2, 1f; cmp r2, #0; bne 1f; bne.w 1f; nop; 1:", 5, 5),
    "loop": ("movs r3, #10; 1: subs r3, #1; bne.w 1b", 21, 1 + 10 + 9 * (1 + P) + 1),
    "table": ("tbb [pc, r2]; .byte 2, 0; udf", 1, 2 + P),
    "call": ("mov ip, lr; bl empty; mov lr, ip", 4, 2 + 2 * (1 + P)),
    "pop_pc": ("mov ip, lr; bl popper; mov lr, ip", 5, 2 + 1 + P + 3 + 3 + P),
    "load_pc": ("mov ip, lr; bl loader; mov lr, ip", 5, 2 + 1 + P + 1 + 2 + P),
    "it_folded": ("cmp r2, #0; ite eq; moveq r3, #1; movne r3, #2", 4, 3),
    "it_after_wide": ("cmp.w r2, #0; it eq; moveq r3, #1", 3, 3),
    "return_not_taken": ("cmp r2, #0; it ne; bxne lr", 3, 2),
    "skipped_load_is_slowest": ("cmp r2, #0; it ne; ldrne r3, [r0]", 3, 3),
    "special": ("mrs r3, primask; cpsid i; msr primask, r3; dmb; dsb; isb", 6, 9 + P),
    "float": ("vadd.f32 s0, s1, s2; vmul.f32 s3, s1, s2; vcvt.s32.f32 s4, s1; vabs.f32 s5, s1;"
              "vcmp.f32 s1, s2; vmrs APSR_nzcv, fpscr; vmov s6, r2; vmov.f32 s7, #1.0", 8, 8),
    "float_pair": ("vmov r3, ip, d0", 1, 2),
    "float_chain": ("vadd.f32 s0, s1, s2; vmul.f32 s3, s0, s2; vmov r3, s3", 3, 5),
    "float_multiply_add": ("vmla.f32 s0, s1, s2; vfma.f32 s3, s1, s2; vfnms.f32 s4, s1, s2;"
                           "vnmla.f32 s5, s1, s2", 4, 12),
    "float_divide": ("vdiv.f32 s0, s1, s2; vsqrt.f32 s3, s1", 2, 28),
    "float_memory": ("vldr s0, [r0]; vstr d1, [r1]; vpush {d8-d9}; vpop {s16-s19}", 4, 15),
    # QEMU cuts its blocks at these three.
    "device": ("movw r3, #0xed00; movt r3, #0xe000; ldr r0, [r1]; ldr r0, [r3]; ldr r0, [r3];"
               "adds r0, #1", 6, 7),
    "device_before_a_loop": ("movs r2, #3; movw r3, #0xed00; movt r3, #0xe000; nop; ldr r0, [r3];"
                             "1: subs r2, #1; bne 1b", 11, 6 + 3 + 2 * (1 + P) + 1),
    "across_pages": (".rept 1500; ldr r3, [r0]; .endr; ldr.w r3, [r0]", 1501, 1502),
}


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    work = harness.Workspace(tmp_path_factory.mktemp("classes"))
    functions = {f"case_{name}": code + "; bx lr" for name, (code, _, _) in CASES.items()}
    calls = "".join(f"mov r0, #0x20000000; add r1, r0, #64; str r0, [r0]; movs r2, #0; bl {name};"
                    for name in functions)
    functions.update(main=f"push {{r4, lr}}; {calls} movs r0, #0; pop {{r4, pc}}", empty="bx lr",
                     popper="push {r4, lr}; pop {r4, pc}",
                     loader="str lr, [sp, #-4]!; ldr pc, [sp], #4")
    (work.folder / "classes.s").write_text(".syntax unified; .global main\n" + "".join(
        f".balign 16; .thumb_func; {name}: {code}; .balign 4; 9: .word 0; .size {name}, .-{name}\n"
        for name, code in functions.items()))
    link(work, work.folder / "classes.s")
    return work, emulate(work, "app.elf", "--function", "case_*")


def counts(capture, name):
    metrics = region(capture, name)["peaks"][0]["metrics"]
    return metrics["instructions"], metrics["model_cycles"]


@pytest.mark.parametrize("name", CASES)
def test_counts_equal_the_hand_count(classes, name):
    _, instructions, cycles = CASES[name]
    assert counts(classes[1], f"case_{name}") == (instructions + 1, cycles + 1 + P)
    lines = region(classes[1], f"case_{name}")["peaks"][0]["lines"]
    assert sum(line["self"] for line in lines) == cycles + 1 + P


def test_an_edited_table_sets_prices_and_wait_states(classes):
    work, standard = classes
    table = work.run(*TARGET, "--dump-prices").stdout
    (work.folder / "same.cut").write_text(table)
    same = emulate(work, "app.elf", "--function", "case_*", MODEL="same.cut")
    assert all(counts(same, f"case_{each}") == counts(standard, f"case_{each}") for each in CASES)
    (work.folder / "mine.cut").write_text(table + "2 Divide\r\n5 flash_wait\r\n")
    mine = emulate(work, "app.elf", "--function", "case_*", MODEL="mine.cut")
    assert mine["model"] == "mine.cut"
    assert counts(mine, "case_divide")[1] == 4 + 1 + P + 5
    # One of its five loads is from flash.
    assert counts(mine, "case_loads_apart")[1] == 14 + 5 + 1 + P + 5
    (work.folder / "lines.cut").write_text("3 flash_line_wait\n")
    lines = emulate(work, "app.elf", "--function", "case_*", MODEL="lines.cut")
    assert counts(lines, "case_across_pages")[1] == 1502 + 1 + P + 3 * -(-3006 // 16)
    (work.folder / "x86.cut").write_text("1 plain\n31 Iop_DivF64\n")
    assert "x86.cut:2" in work.run(*TARGET, "app.elf", MODEL="x86.cut", status=2).stderr


@pytest.mark.parametrize("flags, more", [([], 0), (["-DFLOATS"], 2 * 17)])
def test_an_interrupt_costs_its_entry_and_return_where_it_struck(work, flags, more):
    capture = emulate(work, link(work, "interrupts.c", "-DSERVICE", *flags),
                      "--function", "call_service", "--function", "SVC_Handler")
    handler = 12 + 1 + 1 + P + 10 + more
    assert counts(capture, "SVC_Handler") == (2, handler)
    assert counts(capture, "call_service") == (4, 1 + handler + 1 + P)
    tree = dict(walk(region(capture, "call_service")["peaks"][0]["tree"]))
    assert tree["SVC_Handler",]["total"] == handler


def test_a_tail_chain_replaces_a_return_and_an_entry(work):
    capture = emulate(work, link(work, "interrupts.c", "-DCHAINED"), "--function", "*_Handler")
    assert counts(capture, "PendSV_Handler")[1] == 12 + 3 + 1 + 1 + P + 201 + 3 + P
    assert counts(capture, "SysTick_Handler")[1] == 6 + 2 + 1 + P + 10
