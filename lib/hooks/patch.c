/* SPDX-License-Identifier: MIT */
#include "patch.h"

#include <string.h>
#include <sys/mman.h>

#include "base/memory.h"
#include "calls.h"

enum { PAGE = 4096, JUMP = 0xe9, PUSH_BYTES = 6 };

/* Within a 32-bit jump of its function. */
struct stub {
    _Alignas(64) uint8_t way_in[16];
    uint8_t moved[PP_MOST_CODE];
    const struct pp_site *site;
    uintptr_t target;
};

struct pp_stubs {
    struct pp_stubs *next;
    struct stub *start;
    size_t size;
};

static struct pp_stubs *all_stubs;

static const char forbidden[] = "this system forbids a process to change its code";

/* Below the file if it can be, where no heap grows. */
static void *map_near(uintptr_t header, size_t size)
{
    enum { STEP = 1 << 20, TRIES = 512, LOWEST = 1 << 16 };
    for (uintptr_t i = 0; i < (uintptr_t)2 * TRIES; i++) {
        uintptr_t below = size + i * STEP;
        if (i < TRIES && header < below + LOWEST)
            continue;
        uintptr_t wanted = i < TRIES ? header - below : header + i * STEP;
        void *got =
            mmap((void *)wanted, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (got == MAP_FAILED)
            return NULL;
        if ((uintptr_t)got - header + (uintptr_t)TRIES * STEP < (uintptr_t)3 * TRIES * STEP)
            return got;
        munmap(got, size);
    }
    return NULL;
}

static bool put_distance(uint8_t *at, const void *from, uintptr_t to)
{
    int64_t distance = (int64_t)(to - (uintptr_t)from);
    int32_t narrow = (int32_t)distance;
    memcpy(at, &narrow, sizeof(narrow));
    return narrow == distance;
}

/* An instruction of the group 0xff, with a word of the stub as its operand. */
static void put_indirect(uint8_t *at, uint8_t operation, const void *operand)
{
    at[0] = 0xff;
    at[1] = operation;
    put_distance(at + 2, at + PUSH_BYTES, (uintptr_t)operand);
}

enum { PUSH_WORD = 0x35, JUMP_TO_WORD = 0x25 };

static bool fill(struct stub *stub, struct pp_site *site)
{
    const struct pp_moved_code *moved = &site->function->moved;
    stub->site = site;
    stub->target = (uintptr_t)pp_hook_entry;
    put_indirect(stub->way_in, PUSH_WORD, &stub->site);
    put_indirect(stub->way_in + PUSH_BYTES, JUMP_TO_WORD, &stub->target);
    memcpy(stub->moved, moved->code, moved->code_size);
    bool reaches = true;
    for (const struct pp_fixup *each = moved->fixups; each < moved->fixups + moved->fixup_count;
         each++)
        reaches &= put_distance(stub->moved + each->at, stub->moved + each->end,
                                site->bias + each->target);
    site->moved_code = (uintptr_t)stub->moved;
    site->region = PP_NO_REGION;
    site->is_plain = !site->function->tag_count;
    const struct pp_recipe *tags = pp_plan_at(site->plan, site->function->tags);
    for (uint32_t i = 0; i < site->function->tag_count; i++)
        site->follows_pointers |= tags[i].loads || tags[i].kind == PP_VALUE_STRING;
    for (unsigned i = 0; i < PP_ARGUMENT_TAGS; i++)
        if (site->function->defaults[i].source == PP_FROM_WORD)
            site->argument_words[i] = (uint16_t)site->function->defaults[i].start;
    return reaches;
}

/* The page stays executable throughout: it may hold mprotect itself, and a system that forbids this
 * may not let it become so again. */
static const char *redirect(const struct pp_object *file, uintptr_t entry, const struct stub *stub)
{
    const ElfW(Phdr) *segment = pp_object_segment(file, PT_LOAD, entry);
    void *page = (void *)(entry / PAGE * PAGE);
    size_t size = entry % PAGE + PP_JUMP_BYTES;
    uint8_t jump[PP_JUMP_BYTES] = {JUMP};
    if (!put_distance(jump + 1, (void *)(entry + PP_JUMP_BYTES), (uintptr_t)stub))
        return "there is no room near its code";
    if (mprotect(page, size, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return forbidden;
    for (size_t i = 0; i < sizeof(jump); i++)
        ((volatile uint8_t *)entry)[i] = jump[i];
    mprotect(page, size, PROT_READ | PROT_EXEC | (segment->p_flags & PF_W ? PROT_WRITE : 0));
    return NULL;
}

static bool is_as_planned(const struct pp_object *file, const struct pp_planned_function *function)
{
    uintptr_t entry = file->bias + function->address;
    uint8_t code[PP_MOST_MOVED];
    return pp_object_segment(file, PT_LOAD, entry) &&
           pp_probe_read(&(struct pp_probe){0}, entry, code, function->moved.original_size) &&
           memcmp(code, function->moved.original, function->moved.original_size) == 0;
}

const char *pp_patch_functions(const struct pp_object *file, const struct pp_plan *plan,
                               struct pp_stubs **result)
{
    size_t size = PP_ROUND_UP(plan->count * sizeof(struct stub), PAGE);
    struct pp_stubs *stubs = pp_allocate(sizeof(*stubs));
    struct pp_site *sites = pp_allocate(plan->count * sizeof(*sites));
    if (!stubs || !sites || !(stubs->start = map_near(file->header, size)))
        return "there is no room near its code";
    stubs->size = size;
    stubs->next = all_stubs;
    PP_PUBLISH(all_stubs, stubs);
    *result = stubs;
    const char *problem = NULL;
    for (uint32_t i = 0; i < plan->count; i++) {
        sites[i] =
            (struct pp_site){.bias = file->bias, .plan = plan, .function = &plan->functions[i]};
        if (!is_as_planned(file, &plan->functions[i]))
            problem = "its code in memory is not that of its file";
        else if (!fill(&stubs->start[i], &sites[i]))
            problem = "there is no room near its code";
        else
            continue;
        stubs->start[i].site = NULL;
    }
    if (mprotect(stubs->start, size, PROT_READ | PROT_EXEC) != 0)
        return forbidden;
    for (uint32_t i = 0; i < plan->count; i++) {
        const char *obstacle =
            stubs->start[i].site
                ? redirect(file, file->bias + plan->functions[i].address, &stubs->start[i])
                : NULL;
        problem = obstacle ? obstacle : problem;
    }
    return problem;
}

static bool is_padding(uint8_t first)
{
    return first == 0x66 || first == 0x0f || first == 0x90 || first == 0xcc;
}

const char *pp_patch_empty_function(uintptr_t entry, void (*replacement)(void))
{
    enum { ALIGNMENT = 16, RETURN = 0xc3 };
    const uint8_t *code = (const void *)entry;
    struct pp_object file;
    if (!pp_object_at(entry, &file) || entry % ALIGNMENT > ALIGNMENT - PP_JUMP_BYTES)
        return "the loader's code is not as expected";
    bool is_marked = memcmp(code, "\xf3\x0f\x1e\xfa\xc3", PP_JUMP_BYTES) == 0;
    if (!is_marked && !(code[0] == RETURN && is_padding(code[1]) && entry % ALIGNMENT == 0))
        return "the loader's code is not as expected";
    struct stub *stub = map_near(file.header, PAGE);
    if (!stub)
        return "there is no room near the loader";
    stub->target = (uintptr_t)replacement;
    put_indirect(stub->way_in, JUMP_TO_WORD, &stub->target);
    return mprotect(stub, PAGE, PROT_READ | PROT_EXEC) == 0 ? redirect(&file, entry, stub)
                                                            : forbidden;
}

void pp_stubs_release(struct pp_stubs *stubs)
{
    if (!stubs)
        return;
    struct pp_stubs **link = &all_stubs;
    while (*link != stubs)
        link = &(*link)->next;
    PP_PUBLISH(*link, stubs->next);
    munmap(stubs->start, stubs->size);
}

void pp_stubs_leave(struct pp_registers *registers)
{
    for (const struct pp_stubs *stubs = PP_ACQUIRE(all_stubs); stubs; stubs = stubs->next) {
        size_t offset = registers->pc - (uintptr_t)stubs->start;
        if (offset >= stubs->size)
            continue;
        const struct pp_site *site = stubs->start[offset / sizeof(struct stub)].site;
        offset %= sizeof(struct stub);
        if (offset == PUSH_BYTES)
            registers->values[PP_STACK_POINTER] += sizeof(uintptr_t);
        offset -= PP_MIN(offset, offsetof(struct stub, moved));
        registers->pc = site->bias + site->function->address +
                        PP_MIN(offset, (size_t)site->function->moved.original_size);
        return;
    }
}
