/* SPDX-License-Identifier: MIT */
#include "places.h"

#include <string.h>

#include "assemble.h"
#include "hashing.h"
#include "intern.h"

struct loaded {
    struct module module;
    uint64_t size;
    uint64_t modified;
    bool tried;
    struct binary *binary;
};

struct places {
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

struct places *places_new(struct capture *capture, const char *sysroot)
{
    struct places *places = g_new(struct places, 1);
    *places = (struct places){capture, sysroot, table_by_id(g_free), table_by_id(g_free),
                              g_hash_table_new_full(hash_word, g_int64_equal, g_free, NULL)};
    return places;
}

void places_free(struct places *places)
{
    g_hash_table_unref(places->modules);
    g_hash_table_unref(places->symbols);
    g_hash_table_unref(places->functions);
    g_free(places);
}

bool places_add_module(struct places *places, const struct pp_module_record *record)
{
    if (record->build_id_size > sizeof(record->build_id) || record->index == PP_MODULE_NONE ||
        record->index >= PP_MODULE_SYMBOL)
        return false;
    if (g_hash_table_contains(places->modules, GUINT_TO_POINTER(record->index)))
        return true;
    struct loaded *loaded = g_new0(struct loaded, 1);
    loaded->module.path = intern_field(record->path, record->section.size - sizeof(*record));
    loaded->module.build_id = build_id_text(record->build_id, record->build_id_size);
    loaded->size = record->file_size;
    loaded->modified = record->modified;
    g_hash_table_insert(places->modules, GUINT_TO_POINTER(record->index), loaded);
    g_ptr_array_add(places->capture->modules, g_memdup2(&loaded->module, sizeof(loaded->module)));
    return true;
}

void places_add_symbol(struct places *places, const struct pp_symbol_record *record)
{
    size_t room = record->section.size - sizeof(*record);
    struct frame *frame = g_new0(struct frame, 1);
    frame->function = intern_field(record->names, room);
    size_t file = strlen(frame->function) + 1;
    if (file < room && record->names[file]) {
        frame->file = intern_field(record->names + file, room - file);
        frame->line = record->line;
    }
    g_hash_table_insert(places->symbols, GUINT_TO_POINTER(record->section.id), frame);
}

static struct loaded *module_of(const struct places *places, pp_code code)
{
    return g_hash_table_lookup(places->modules, GUINT_TO_POINTER(PP_CODE_MODULE(code)));
}

static const struct frame *symbol_of(const struct places *places, pp_code code)
{
    if (PP_CODE_MODULE(code) != PP_MODULE_SYMBOL)
        return NULL;
    return g_hash_table_lookup(places->symbols, GUINT_TO_POINTER((uint32_t)code));
}

static struct binary *binary_of(struct places *places, struct loaded *loaded)
{
    /* The kernel's vDSO has a name, but no file. */
    if (loaded && !loaded->tried && loaded->module.path[0] == '/') {
        const char *problem = NULL;
        loaded->tried = true;
        loaded->binary =
            binary_open(&loaded->module, loaded->size, loaded->modified, places->sysroot, &problem);
        if (!loaded->binary)
            capture_note(places->capture,
                         intern_format("%s %s, so its code shows as offsets. --sysroot names a "
                                       "folder with the right files; `peakprof-report merge` "
                                       "stores the names in a capture.",
                                       loaded->module.path, problem));
    }
    return loaded ? loaded->binary : NULL;
}

static struct function_name resolve(struct places *places, pp_code code)
{
    const struct frame *symbol = symbol_of(places, code);
    if (symbol || code == PP_CODE_FOLDED)
        return (struct function_name){symbol ? symbol->function : intern("[folded]"), false};
    uint64_t address = PP_CODE_ADDRESS(code);
    struct loaded *loaded = module_of(places, code);
    if (!loaded)
        return (struct function_name){intern_format("0x%" G_GINT64_MODIFIER "x", address), false};
    struct function_name function = {0};
    if (binary_of(places, loaded))
        function = binary_function(loaded->binary, address);
    if (!function.name) {
        g_autofree char *file = g_path_get_basename(loaded->module.path);
        function.name = intern_format("%.255s+0x%" G_GINT64_MODIFIER "x", file, address);
    }
    return function;
}

struct function_name places_function(struct places *places, pp_code code)
{
    struct known *known = g_hash_table_lookup(places->functions, &code);
    if (!known) {
        known = g_new(struct known, 1);
        *known = (struct known){code, resolve(places, code)};
        g_hash_table_add(places->functions, known);
    }
    return known->function;
}

static bool is_own_wrapper(const struct frame *frame)
{
    return (g_str_has_prefix(frame->function, "peakprof_") &&
            g_str_has_suffix(frame->function, "_")) ||
           (frame->file && g_str_has_suffix(frame->file, "/peakprof.h"));
}

const struct stack *places_stack(struct places *places, const pp_code *codes, size_t count)
{
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct frame));
    for (size_t i = 0; i < count && frames->len < MAX_EXPANDED_FRAMES; i++) {
        const struct frame *symbol = symbol_of(places, codes[i]);
        struct frame bare = {.function = places_function(places, codes[i]).name};
        struct binary *binary = binary_of(places, module_of(places, codes[i]));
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
