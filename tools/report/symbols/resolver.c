/* SPDX-License-Identifier: MIT */
#include "resolver.h"

#include <string.h>

#include "tools/report/model/assemble.h"
#include "tools/report/util/hashing.h"
#include "tools/report/util/intern.h"

struct loaded {
    struct module module;
    bool tried;
    struct binary *binary;
};

struct resolver {
    struct capture *capture;
    const char *sysroot;
    GHashTable *modules;   /* struct loaded, by index */
    GHashTable *symbols;   /* struct frame, by id */
    GHashTable *functions; /* struct known, by code */
};

struct known {
    pp_code code;
    struct function_name function;
};

struct resolver *resolver_new(struct capture *capture, const char *sysroot)
{
    struct resolver *resolver = g_new(struct resolver, 1);
    *resolver = (struct resolver){capture, sysroot, table_by_id(g_free), table_by_id(g_free),
                                  g_hash_table_new_full(hash_word, g_int64_equal, g_free, NULL)};
    return resolver;
}

void resolver_free(struct resolver *resolver)
{
    g_hash_table_unref(resolver->modules);
    g_hash_table_unref(resolver->symbols);
    g_hash_table_unref(resolver->functions);
    g_free(resolver);
}

bool resolver_add_module(struct resolver *resolver, const struct pp_module_record *record)
{
    if (record->build_id_size > sizeof(record->build_id) || record->index == PP_MODULE_NONE ||
        record->index >= PP_MODULE_SYMBOL)
        return false;
    if (g_hash_table_contains(resolver->modules, GUINT_TO_POINTER(record->index)))
        return true;
    struct loaded *loaded = g_new0(struct loaded, 1);
    loaded->module.path = intern_field(record->path, record->section.size - sizeof(*record));
    loaded->module.build_id = build_id_text(record->build_id, record->build_id_size);
    loaded->module.size = record->file_size;
    loaded->module.modified = record->modified;
    g_hash_table_insert(resolver->modules, GUINT_TO_POINTER(record->index), loaded);
    g_ptr_array_add(resolver->capture->modules, g_memdup2(&loaded->module, sizeof(loaded->module)));
    return true;
}

void resolver_add_symbol(struct resolver *resolver, const struct pp_symbol_record *record)
{
    size_t room = record->section.size - sizeof(*record);
    struct frame *frame = g_new0(struct frame, 1);
    frame->function = intern_field(record->names, room);
    size_t file = strlen(frame->function) + 1;
    if (file < room && record->names[file]) {
        frame->file = intern_field(record->names + file, room - file);
        frame->line = record->line;
    }
    g_hash_table_insert(resolver->symbols, GUINT_TO_POINTER(record->section.id), frame);
}

static struct loaded *module_of(const struct resolver *resolver, pp_code code)
{
    return g_hash_table_lookup(resolver->modules, GUINT_TO_POINTER(PP_CODE_MODULE(code)));
}

static const struct frame *symbol_of(const struct resolver *resolver, pp_code code)
{
    if (PP_CODE_MODULE(code) != PP_MODULE_SYMBOL)
        return NULL;
    return g_hash_table_lookup(resolver->symbols, GUINT_TO_POINTER((uint32_t)code));
}

static struct binary *binary_of(struct resolver *resolver, struct loaded *loaded)
{
    /* The kernel's vDSO has a name, but no file. */
    if (loaded && !loaded->tried && loaded->module.path[0] == '/') {
        const char *problem = NULL;
        loaded->tried = true;
        loaded->binary = binary_open(&loaded->module, resolver->sysroot, &problem);
        if (!loaded->binary)
            capture_note(resolver->capture,
                         intern_format("%s %s, so its code shows as offsets. --sysroot names a "
                                       "folder with the right files; `peakprof-report merge` "
                                       "stores the names in a capture.",
                                       loaded->module.path, problem));
    }
    return loaded ? loaded->binary : NULL;
}

static struct function_name resolve(struct resolver *resolver, pp_code code)
{
    const struct frame *symbol = symbol_of(resolver, code);
    if (symbol || code == PP_CODE_FOLDED)
        return (struct function_name){symbol ? symbol->function : intern("[folded]"), false};
    uint64_t address = PP_CODE_ADDRESS(code);
    struct loaded *loaded = module_of(resolver, code);
    if (!loaded)
        return (struct function_name){intern_format("0x%" G_GINT64_MODIFIER "x", address), false};
    struct function_name function = {0};
    if (binary_of(resolver, loaded))
        function = binary_function(loaded->binary, address);
    if (!function.name) {
        g_autofree char *file = g_path_get_basename(loaded->module.path);
        function.name = intern_format("%.255s+0x%" G_GINT64_MODIFIER "x", file, address);
    }
    return function;
}

struct function_name resolver_function(struct resolver *resolver, pp_code code)
{
    struct known *known = g_hash_table_lookup(resolver->functions, &code);
    if (!known) {
        known = g_new(struct known, 1);
        *known = (struct known){code, resolve(resolver, code)};
        g_hash_table_add(resolver->functions, known);
    }
    return known->function;
}

static bool is_own_wrapper(const struct frame *frame)
{
    return (g_str_has_prefix(frame->function, "peakprof_") &&
            g_str_has_suffix(frame->function, "_")) ||
           (frame->file && g_str_has_suffix(frame->file, "/peakprof.h"));
}

const struct stack *resolver_stack(struct resolver *resolver, const pp_code *codes, size_t count)
{
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct frame));
    for (size_t i = 0; i < count && frames->len < MAX_EXPANDED_FRAMES; i++) {
        const struct frame *symbol = symbol_of(resolver, codes[i]);
        struct frame bare = {.function = resolver_function(resolver, codes[i]).name};
        struct binary *binary = binary_of(resolver, module_of(resolver, codes[i]));
        if (!binary) {
            g_array_append_vals(frames, symbol ? symbol : &bare, 1);
            continue;
        }
        const struct stack *inlined =
            binary_frames(binary, PP_CODE_ADDRESS(codes[i]), bare.function);
        for (size_t k = 0; k < inlined->count; k++)
            if (!is_own_wrapper(&inlined->frames[k]))
                g_array_append_vals(frames, &inlined->frames[k], 1);
    }
    return intern_stack((const void *)frames->data, MIN(frames->len, MAX_EXPANDED_FRAMES));
}
