/* SPDX-License-Identifier: MIT */
#include "resolver.h"

#include <string.h>

#include "generated_code.h"
#include "partial_regions.h"
#include "tools/report/model/assemble.h"
#include "tools/report/model/waits.h"
#include "tools/report/util/hashing.h"
#include "tools/report/util/intern.h"

enum { MAX_BUILD_ID_BYTES = 64 };

struct loaded {
    const struct module *module;
    bool tried;
    bool lacks_part;
    struct binary *binary;
    struct name_list *exports; /* or NULL */
};

struct symbol {
    struct frame frame;
    const struct location *location;
};

struct resolver {
    struct capture *capture;
    const char *sysroot;
    GHashTable *modules;                     /* struct loaded, by index */
    GHashTable *symbols;                     /* struct symbol, by id */
    GHashTable *functions;                   /* struct known, by code */
    GHashTable *entries;                     /* the stacks that start at a region's function */
    const struct pp_process_record *process; /* until its perf map has been read; else NULL */
    bool running;
    bool has_disputes;
    struct name_list *generated;
};

struct known {
    pp_code code;
    struct function_name function;
    const struct location *location; /* NULL until it is asked for */
};

static void loaded_free(void *loaded)
{
    name_list_free(((struct loaded *)loaded)->exports);
    g_free(loaded);
}

struct resolver *resolver_new(struct capture *capture, const char *sysroot)
{
    struct resolver *resolver = g_new(struct resolver, 1);
    *resolver = (struct resolver){
        capture, sysroot, table_by_id(loaded_free), table_by_id(g_free),
        .functions = g_hash_table_new_full(hash_word, g_int64_equal, g_free, NULL)};
    resolver->entries = g_hash_table_new(NULL, NULL);
    return resolver;
}

void resolver_free(struct resolver *resolver)
{
    g_hash_table_unref(resolver->modules);
    g_hash_table_unref(resolver->symbols);
    g_hash_table_unref(resolver->functions);
    g_hash_table_unref(resolver->entries);
    name_list_free(resolver->generated);
    g_free(resolver);
}

void resolver_mark_partial_regions(struct resolver *resolver)
{
    mark_partial_regions(resolver->capture, resolver->sysroot, resolver->entries);
}

void resolver_set_process(struct resolver *resolver, const struct pp_process_record *process,
                          bool running)
{
    resolver->process = process;
    resolver->running = running;
}

bool resolver_add_module(struct resolver *resolver, const struct pp_module_record *record,
                         bool merged)
{
    if (record->build_id.count > MAX_BUILD_ID_BYTES || record->index == PP_MODULE_NONE ||
        record->index >= PP_MODULE_SYMBOL)
        return false;
    if (g_hash_table_contains(resolver->modules, GUINT_TO_POINTER(record->index)))
        return true;
    struct loaded *loaded = g_new0(struct loaded, 1);
    loaded->module = intern_module((struct module){
        .path = intern_field(PP_ITEMS(record, path), record->path.count),
        .build_id = build_id_text(PP_ITEMS(record, build_id), record->build_id.count),
        .size = record->file_size,
        .modified = record->modified});
    loaded->tried = merged;
    if (record->exports.count)
        loaded->exports = name_list_parse(PP_ITEMS(record, exports), record->exports.count);
    g_hash_table_insert(resolver->modules, GUINT_TO_POINTER(record->index), loaded);
    if (!merged && !g_ptr_array_find(resolver->capture->modules, loaded->module, NULL))
        g_ptr_array_add(resolver->capture->modules, (void *)loaded->module);
    return true;
}

static struct loaded *module_of(const struct resolver *resolver, pp_code code)
{
    return g_hash_table_lookup(resolver->modules, GUINT_TO_POINTER(PP_CODE_MODULE(code)));
}

static const struct symbol *symbol_of(const struct resolver *resolver, pp_code code)
{
    if (PP_CODE_MODULE(code) != PP_MODULE_SYMBOL)
        return NULL;
    return g_hash_table_lookup(resolver->symbols, GUINT_TO_POINTER((uint32_t)code));
}

static struct location *location_at(const struct resolver *resolver, pp_code code,
                                    const char *function)
{
    const struct loaded *loaded = module_of(resolver, code);
    bool known = loaded || PP_CODE_MODULE(code) == PP_MODULE_NONE;
    return intern_location(loaded ? loaded->module : NULL, known ? PP_CODE_ADDRESS(code) : 0,
                           function);
}

void resolver_add_symbol(struct resolver *resolver, const struct pp_symbol_record *record)
{
    struct symbol *symbol = g_new0(struct symbol, 1);
    const char *file = intern_field(PP_ITEMS(record, file), record->file.count);
    symbol->frame.function = intern_field(PP_ITEMS(record, function), record->function.count);
    if (file[0]) {
        symbol->frame.file = file;
        symbol->frame.line = record->line;
    }
    struct location *location = location_at(resolver, record->code, symbol->frame.function);
    if (record->frames.count)
        location->frames = resolver_stack(resolver, PP_ITEMS(record, frames), record->frames.count);
    symbol->location = location;
    g_hash_table_insert(resolver->symbols, GUINT_TO_POINTER(record->section.id), symbol);
}

static struct binary *binary_of(struct resolver *resolver, struct loaded *loaded)
{
    /* The kernel's vDSO has a name, but no file. */
    if (loaded && !loaded->tried && loaded->module->path[0] == '/') {
        const char *problem = NULL;
        loaded->tried = true;
        loaded->binary = binary_open(loaded->module, resolver->sysroot, &problem);
        if (!loaded->binary && loaded->exports)
            loaded->binary = binary_find_copy(loaded->module, resolver->sysroot);
        if (!loaded->binary && loaded->exports)
            capture_warn(
                resolver->capture, PP_WARNING_MISSING_BINARY,
                intern_format("%s was loaded from memory, or has changed during the run, so "
                              "only its exported functions have names, and none has lines. "
                              "A copy in the current folder gives both, if it has a build-id.",
                              loaded->module->path));
        else if (!loaded->binary)
            capture_warn(resolver->capture, PP_WARNING_MISSING_BINARY,
                         intern_format("%s %s, so its code shows as offsets. --sysroot names a "
                                       "folder with the right files; `peakprof-report merge` "
                                       "stores the names in a capture.",
                                       loaded->module->path, problem));
    }
    return loaded ? loaded->binary : NULL;
}

static void warn_of_missing_part(struct resolver *resolver, struct loaded *loaded, uint64_t address)
{
    const char *part = loaded->lacks_part ? NULL : binary_missing_part(loaded->binary, address);
    loaded->lacks_part |= part != NULL;
    if (part)
        capture_warn(
            resolver->capture, PP_WARNING_MISSING_BINARY,
            intern_format("%s is gone or of another build, so inlined code in %s has its "
                          "own lines but its caller's name. A .dwp file in its place needs "
                          "libdw 0.191 or later.",
                          part, loaded->module->path));
}

static const char *generated_name(struct resolver *resolver, uint64_t address)
{
    const char *problem = NULL;
    if (resolver->process)
        resolver->generated =
            generated_names(g_steal_pointer(&resolver->process), resolver->running, &problem);
    bool disputed = false;
    const char *name = name_list_find(resolver->generated, address, &disputed);
    if (disputed && !resolver->has_disputes)
        problem = "gives some addresses to several functions, and does not say when each was there";
    resolver->has_disputes |= disputed;
    if (problem)
        capture_warn(resolver->capture, PP_WARNING_MISSING_BINARY,
                     intern_format("generated code shows as addresses: " PP_PERF_MAP_PATH " %s.",
                                   (unsigned long long)resolver->capture->origin.pid, problem));
    return name ? name : intern_format("0x%" G_GINT64_MODIFIER "x", address);
}

/* With no name for code of a file that has none there. */
static struct function_name find_name(struct resolver *resolver, pp_code code)
{
    const struct symbol *symbol = symbol_of(resolver, code);
    if (symbol || code == PP_CODE_FOLDED)
        return (struct function_name){.name = symbol ? symbol->frame.function : intern("[folded]")};
    if (code == PP_CODE_WORKERS || code == PP_CODE_JOB)
        return (struct function_name){.name = intern(code == PP_CODE_JOB ? JOB_ROOT : WORKERS)};
    if (code == PP_CODE_SUSPENDED)
        return (struct function_name){.name = intern(SUSPENDED_LEAF)};
    if (code == PP_CODE_SPINNING)
        return (struct function_name){.name = intern("[spinning]")};
    if (code >= PP_CODE_KERNEL && code <= PP_CODE_PREEMPTED)
        return (struct function_name){.name = intern(code == PP_CODE_KERNEL    ? KERNEL_LEAF
                                                     : code == PP_CODE_BLOCKED ? BLOCKED_LEAF
                                                                               : PREEMPTED_LEAF)};
    if (code == PP_CODE_UNKNOWN_CALLERS)
        return (struct function_name){.name = intern("[unknown callers]")};
    uint64_t address = PP_CODE_ADDRESS(code);
    struct loaded *loaded = module_of(resolver, code);
    if (PP_CODE_MODULE(code) == PP_MODULE_NONE && address)
        return (struct function_name){.name = generated_name(resolver, address)};
    if (!loaded)
        return (struct function_name){.name = intern_format("0x%" G_GINT64_MODIFIER "x", address)};
    struct function_name function = {0};
    if (binary_of(resolver, loaded)) {
        function = binary_function(loaded->binary, address);
        warn_of_missing_part(resolver, loaded, address);
    } else {
        function.name = name_list_find(loaded->exports, address, &(bool){false});
    }
    return function;
}

static struct function_name resolve(struct resolver *resolver, pp_code code)
{
    struct function_name function = find_name(resolver, code);
    if (!function.name) {
        g_autofree char *file = g_path_get_basename(module_of(resolver, code)->module->path);
        uint64_t address = PP_CODE_ADDRESS(code);
        function.name = intern_format("%.255s+0x%" G_GINT64_MODIFIER "x", file, address);
    }
    return function;
}

static struct known *look_up(struct resolver *resolver, pp_code code)
{
    struct known *known = g_hash_table_lookup(resolver->functions, &code);
    if (!known) {
        known = g_new(struct known, 1);
        *known = (struct known){.code = code, .function = resolve(resolver, code)};
        g_hash_table_add(resolver->functions, known);
    }
    return known;
}

struct function_name resolver_function(struct resolver *resolver, pp_code code)
{
    return look_up(resolver, code)->function;
}

const struct location *resolver_location(struct resolver *resolver, pp_code code)
{
    const struct symbol *symbol = symbol_of(resolver, code);
    if (symbol)
        return symbol->location;
    struct known *known = look_up(resolver, code);
    if (!known->location) {
        struct location *location = location_at(resolver, code, known->function.name);
        struct binary *binary = binary_of(resolver, module_of(resolver, code));
        if (binary)
            location->binary = binary;
        known->location = location;
    }
    return known->location;
}

const struct location *resolver_instruction(struct resolver *resolver, pp_code code,
                                            pp_code function)
{
    const char *name = find_name(resolver, code).name;
    struct location *location =
        location_at(resolver, code,
                    !name || is_offset(name) ? resolver_function(resolver, function).name : name);
    struct binary *binary = binary_of(resolver, module_of(resolver, code));
    if (binary)
        location->binary = binary;
    return location;
}

static bool is_own_wrapper(const struct frame *frame)
{
    return (g_str_has_prefix(frame->function, "peakprof_") &&
            g_str_has_suffix(frame->function, "_")) ||
           (frame->file && g_str_has_suffix(frame->file, "/peakprof.h"));
}

/* A stack starts at a function's first byte if that function is the region. */
static bool starts_at_region(struct resolver *resolver, pp_code code)
{
    struct function_name function = resolver_function(resolver, code);
    if (function.start != PP_CODE_ADDRESS(code))
        return false;
    if (function.shared_by)
        capture_warn(resolver->capture, PP_WARNING_SHARED_CODE,
                     intern_format("--function names a function that shares its code with another, "
                                   "so its region counts every call of %s. Build with -fno-ipa-icf "
                                   "and link without --icf to tell them apart.",
                                   function.shared_by));
    return true;
}

const struct stack *location_frames(const struct location *location)
{
    if (location->frames)
        return location->frames;
    if (!location->binary)
        return function_frame(location);
    const struct stack *all =
        binary_frames(location->binary, location->address, location->function);
    size_t ours = 0;
    while (ours + 1 < all->count && is_own_wrapper(&all->frames[ours]))
        ours++;
    return ours ? intern_stack(all->frames + ours, all->count - ours) : all;
}

const struct stack *trail_frames(const struct trail *trail)
{
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct frame));
    for (size_t i = 0; i < trail->count; i++) {
        const struct stack *inlined = location_frames(trail->places[i]);
        g_array_append_vals(frames, inlined->frames, (guint)inlined->count);
    }
    return intern_stack((const void *)frames->data, frames->len);
}

const struct stack *resolver_stack(struct resolver *resolver, const pp_code *codes, size_t count)
{
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct frame));
    for (size_t i = 0; i < count && frames->len < MAX_EXPANDED_FRAMES; i++) {
        const struct symbol *symbol = symbol_of(resolver, codes[i]);
        struct frame bare = {.function = resolver_function(resolver, codes[i]).name};
        struct binary *binary = binary_of(resolver, module_of(resolver, codes[i]));
        if (!binary) {
            g_array_append_vals(frames, symbol ? &symbol->frame : &bare, 1);
            continue;
        }
        const struct stack *inlined =
            binary_frames(binary, PP_CODE_ADDRESS(codes[i]), bare.function);
        /* What is inlined at its first byte is its callee. */
        size_t first = i == 0 && starts_at_region(resolver, codes[0]) ? inlined->count - 1 : 0;
        for (size_t k = first; k < inlined->count; k++)
            if (!is_own_wrapper(&inlined->frames[k]))
                g_array_append_vals(frames, &inlined->frames[k], 1);
    }
    const struct stack *stack =
        intern_stack((const void *)frames->data, MIN(frames->len, MAX_EXPANDED_FRAMES));
    if (stack->count && PP_CODE_ADDRESS(codes[0]) &&
        resolver_function(resolver, codes[0]).start == PP_CODE_ADDRESS(codes[0]))
        g_hash_table_add(resolver->entries, (void *)stack);
    return stack;
}
