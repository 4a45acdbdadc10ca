/* SPDX-License-Identifier: MIT */
#include "functions.h"

#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

#include "engine/map.h"
#include "recorder/capture/modules.h"
#include "recorder/capture/region.h"
#include "settings/function_names.h"

static struct function *named; /* by start */
static size_t named_count;
static struct pp_map by_address; /* what function_around() has answered; the key is made odd */
static uint32_t module;

static pp_code code_at(pp_address address)
{
    return PP_CODE(module, address);
}

static struct function *search(uint32_t address)
{
    size_t low = 0;
    for (size_t high = named_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (named[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low && address < named[low - 1].end)
        return &named[low - 1];
    struct function *nameless = PP_NEW(struct function, 1);
    *nameless = (struct function){.base.code = code_at(address), .start = address, .end = address};
    return nameless;
}

struct function *function_around(uint32_t address)
{
    struct function *function = pp_map_get(&by_address, address | 1);
    if (!function)
        pp_map_set(&by_address, address | 1, function = search(address));
    return function;
}

struct function *function_at(uint32_t address)
{
    struct function *function = function_around(address);
    return function->name && function->start == address ? function : NULL;
}

static struct pp_function *containing(pp_address address)
{
    return &function_around((uint32_t)address)->base;
}

static struct pp_function *jumped_to(pp_address address)
{
    return (struct pp_function *)function_at((uint32_t)address);
}

static pp_code start_of_containing(pp_address address)
{
    return containing(address)->code;
}

static void apply_name(struct function *function, const char *symbol, const GPtrArray *patterns)
{
    /* C++ mangles the header's static functions. */
    const char *plain =
        g_str_has_prefix(symbol, "_ZL") ? symbol + 3 + strspn(symbol + 3, "0123456789") : symbol;
    if (g_str_has_prefix(plain, MARKER_PREFIX))
        function->base.flags = PP_FUNCTION_API;
    g_autofree char *demangled =
        patterns->len ? cplus_demangle(symbol, DMGL_PARAMS | DMGL_ANSI | DMGL_AUTO) : NULL;
    for (guint i = 0; i < patterns->len && !function->base.flags; i++) {
        const char *pattern = patterns->pdata[i];
        struct pp_span region = pp_match_function(pattern, symbol, demangled ? demangled : symbol);
        if (!region.length)
            continue;
        function->base.flags = PP_FUNCTION_REGION;
        function->region_name = g_strndup(region.start, region.length);
        function->lacks_beginning = pp_is_split_part(symbol) && !pp_names_a_clone(pattern);
    }
}

static void list_named(const GArray *symbols, const GPtrArray *patterns)
{
    named = PP_NEW(struct function, symbols->len);
    for (guint i = 0; i < symbols->len; i++) {
        const struct firmware_symbol *symbol = &g_array_index(symbols, struct firmware_symbol, i);
        if (!named_count || named[named_count - 1].start != symbol->start)
            named[named_count++] = (struct function){.base.code = code_at(symbol->start),
                                                     .start = symbol->start,
                                                     .name = symbol->name,
                                                     .region = PP_NO_REGION};
        struct function *function = &named[named_count - 1];
        function->end = MAX(function->end, symbol->start + symbol->size);
        apply_name(function, symbol->name, patterns);
    }
    /* Assembly often states no size. */
    for (size_t i = 0; i < named_count; i++)
        if (named[i].end == named[i].start)
            named[i].end = i + 1 < named_count ? named[i + 1].start : UINT32_MAX;
}

void functions_start(const struct firmware *firmware, const char *path, const GPtrArray *patterns)
{
    g_autofree char *absolute = realpath(path, NULL);
    module = pp_module_index(absolute ? absolute : path,
                             &(struct pp_image){.build_id = firmware->build_id,
                                                .build_id_size = firmware->build_id_size});
    list_named(firmware->functions, patterns);
    for (unsigned number = VECTOR_NMI; number < firmware->vectors->len; number++) {
        uint32_t vector = firmware_vector(firmware, number);
        if (vector && number >= VECTOR_HARD_FAULT && number <= VECTOR_USAGE_FAULT)
            function_around(vector)->handles_faults = true;
        else if (vector)
            function_around(vector)->handles_interrupts = true;
        if (vector && firmware_points_to(firmware, vector))
            function_around(vector)->is_pointed_to = true;
    }
    pp_driver.code_at = code_at;
    pp_driver.function_called = pp_driver.function_containing = containing;
    pp_driver.function_jumped_to = jumped_to;
    pp_driver.function_around = start_of_containing;
}
