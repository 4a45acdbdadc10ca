/* SPDX-License-Identifier: MIT */
#include "partial_regions.h"

#include <string.h>

#include "binary.h"
#include "settings/function_names.h"

struct wanted {
    const char *pattern;
    const char *function;
};

static bool is_wanted(const char *name, const void *context)
{
    const struct wanted *wanted = context;
    /* The debug information may have no signature for a function, and no mangled name. */
    return pp_match_function(wanted->pattern, name, name).length ||
           (wanted->function &&
            pp_match_function(name, wanted->function, wanted->function).length &&
            !strchr(name, '*')) ||
           name == wanted->function;
}

bool module_inlines(const struct module *module, const char *sysroot, const char *pattern,
                    const char *function)
{
    /* The C library's debug information is large, and has a namesake for every common word. */
    if (strstr(module->path, "/libc.so") || strstr(module->path, "/ld-linux") ||
        strstr(module->path, "/libpeakprof") || strstr(module->path, "/vgpreload_"))
        return false;
    const char *problem;
    struct binary *binary = binary_open(module, sysroot, &problem);
    return binary && binary_inlines(binary, is_wanted, &(struct wanted){pattern, function});
}

/* A native run has no callers unless it was asked for them. */
static const struct stack *some_stack(const struct region *region)
{
    if (region->callers->len)
        return ((const struct caller *)region->callers->pdata[0])->stack;
    FOR_EACH (const struct thread, thread, region->threads)
        if (thread->peaks->len)
            return ((const struct peak *)thread->peaks->pdata[0])->stack;
    return NULL;
}

static bool is_partial(const struct capture *capture, const struct region *region,
                       const char *sysroot, GHashTable *entries)
{
    const struct stack *stack = some_stack(region);
    if (!stack || !g_hash_table_contains(entries, stack) || pp_names_a_clone(region->name))
        return false;
    FOR_EACH (const struct module, module, capture->modules)
        if (module_inlines(module, sysroot, region->name, stack->frames[0].function))
            return true;
    return false;
}

void mark_partial_regions(struct capture *capture, const char *sysroot, GHashTable *entries)
{
    FOR_EACH (struct region, region, capture->regions)
        if (!region->incidents[PP_INLINED_CALLS] && is_partial(capture, region, sysroot, entries))
            capture_count_incident(capture, region, PP_INLINED_CALLS, 1);
}
