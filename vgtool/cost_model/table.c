/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The model as a .cut table. Entries are matched by name: cputil goes by position, and so misprices
 * a table that another Valgrind wrote. */
#include "prices.h"

#include <pub_tool_libcfile.h>

#include "base/files.h"
#include "base/host.h"
#include "engine/map.h"
#include "format/warning.h"
#include "settings/cost_table.h"

static const char *const parameter_names[PP_PARAMETERS] = {
    "divisor", "store",   "block",   "l1_miss", "ll_miss", "branch_miss", "i1_size", "i1_ways",
    "i1_line", "d1_size", "d1_ways", "d1_line", "ll_size", "ll_ways",     "ll_line",
};

/* Of a loaded table's entries, in any order. */
static uint64_t prices_digest;

struct loading {
    struct pp_map by_name;
    uint32_t divisor;
    bool applies;
    unsigned unknown;
    struct pp_excerpt first_unknown;
};

uint32_t *pp_prices_parameter(struct pp_span name)
{
    for (size_t i = 0; i < PP_PARAMETERS; i++)
        if (pp_is_word(name, parameter_names[i]))
            return &pp_prices.parameters[i];
    return NULL;
}

static uint64_t key_of(struct pp_span name)
{
    uint64_t hash = 1;
    for (size_t i = 0; i < name.length; i++)
        hash = pp_hash_step(hash, (uint8_t)pp_lower(name.start[i]));
    return hash;
}

static const char *visit(struct pp_span name, uint32_t count, void *context)
{
    enum { MAX_DIVISOR = 100000 };
    struct loading *loading = context;
    uint32_t *value = pp_map_get(&loading->by_name, key_of(name));
    if (!value)
        value = pp_prices_parameter(name);
    if (!value && !pp_starts_with_word(name, "Iop_") && !pp_starts_with_word(name, "Ity_"))
        return "expected divisor, or a name that starts with Iop_ or Ity_";
    if (value == &pp_prices.parameters[PP_DIVISOR]) {
        if (count == 0 || count > MAX_DIVISOR)
            return "the divisor must be from 1 to 100,000";
        loading->divisor = count;
    }
    if (loading->applies)
        prices_digest += pp_hash_step(key_of(name), count);
    if (loading->applies && value)
        *value = count;
    else if (loading->applies && loading->unknown++ == 0)
        loading->first_unknown = pp_excerpt(name);
    return NULL;
}

/* What a partial table leaves out must keep its price in cycles. */
static void scale_prices(uint32_t divisor)
{
    for (size_t i = 0; i < pp_prices_entry_count; i++)
        *pp_prices_entries[i].value *= divisor;
    for (size_t i = PP_DIVISOR; i < PP_I1_GEOMETRY; i++)
        pp_prices.parameters[i] *= divisor;
}

static bool apply(const char *path, struct pp_span text, const char *outcome)
{
    struct loading loading = {.divisor = 1};
    for (size_t i = 0; i < pp_prices_entry_count; i++)
        pp_map_set(&loading.by_name, key_of(pp_span_of(pp_prices_entries[i].name)),
                   pp_prices_entries[i].value);
    unsigned line;
    const char *problem = pp_table_parse(text, visit, &loading, &line);
    if (problem) {
        pp_warn(PP_WARNING_MODEL, "%s:%u: %s.%s", path, line, problem, outcome);
    } else {
        scale_prices(loading.divisor);
        loading.applies = true;
        pp_table_parse(text, visit, &loading, &line);
        const char *slash = VG_(strrchr)(path, '/');
        PP_COPY(pp_prices.name, slash ? slash + 1 : path);
    }
    if (loading.unknown)
        pp_warn(PP_WARNING_OTHER,
                "%s: ignoring %u name%s that this Valgrind does not know, such as %s.", path,
                loading.unknown, loading.unknown == 1 ? "" : "s", loading.first_unknown.text);
    pp_map_clear(&loading.by_name);
    return !problem;
}

bool pp_prices_load(const char *path, const char *outcome)
{
    char *text = PP_NEW(char, PP_MAX_TABLE_BYTES + 2);
    long size = pp_file_read_text(path, text, PP_MAX_TABLE_BYTES + 2);
    if (size < 0)
        pp_warn(
            PP_WARNING_MODEL,
            "the model %s is neither a table that can be read (%s) nor one of " PP_PROCESSOR_NAMES
            ".%s",
            path, pp_host_error_text((int)size), outcome);
    else if (size > PP_MAX_TABLE_BYTES)
        pp_warn(PP_WARNING_MODEL, "%s is past the limit of 1 MiB for a cost table.%s", path,
                outcome);
    bool loaded = size >= 0 && size <= PP_MAX_TABLE_BYTES &&
                  apply(path, (struct pp_span){text, (size_t)size}, outcome);
    VG_(free)(text);
    return loaded;
}

#define DUMP_HEADING "# Counts for each VEX operation;"

static bool put_line(int fd, const char *mark, uint32_t value, const char *name)
{
    char line[256];
    pp_format(line, sizeof(line), "%s%u\t%s\n", mark, value, name);
    return VG_(write)(fd, line, (Int)VG_(strlen)(line)) == (Int)VG_(strlen)(line);
}

static bool write_table(const char *path, int flags)
{
    static const char heading[] =
        DUMP_HEADING " a cycle is `divisor` counts.\n"
                     "# cputil skips the lines that start with \"" PP_TABLE_EXTENSION "\".\n";
    int fd = VG_(fd_open)(path, VKI_O_WRONLY | flags, 0666);
    if (fd < 0)
        return false;
    bool whole = VG_(write)(fd, heading, sizeof(heading) - 1) == sizeof(heading) - 1;
    for (size_t i = 0; whole && i < PP_PARAMETERS; i++)
        whole = put_line(fd, i == PP_DIVISOR ? "" : PP_TABLE_EXTENSION " ", pp_prices.parameters[i],
                         parameter_names[i]);
    for (size_t i = 0; whole && i < pp_prices_entry_count; i++)
        whole = put_line(fd, "", *pp_prices_entries[i].value, pp_prices_entries[i].name);
    VG_(close)(fd);
    return whole;
}

static bool replace_table(const char *path)
{
    char temporary[PP_PATH_SIZE];
    if (!pp_format(temporary, sizeof(temporary), "%s.%d.tmp", path, VG_(getpid)()))
        return false;
    bool done =
        write_table(temporary, VKI_O_CREAT | VKI_O_EXCL) && pp_file_rename(temporary, path) == 0;
    if (!done)
        pp_file_remove(temporary);
    return done;
}

bool pp_prices_dump(const char *path)
{
    struct vg_stat old;
    bool exists = !sr_isError(VG_(stat)(path, &old));
    bool is_stream =
        exists && (!VKI_S_ISREG(old.mode) || pp_has_prefix(pp_span_of(path), "/dev/std") ||
                   pp_has_prefix(pp_span_of(path), "/dev/fd/"));
    char start[sizeof(DUMP_HEADING)];
    if (exists && !is_stream && old.size) {
        pp_file_read_text(path, start, sizeof(start));
        if (!pp_equals(pp_span_of(start), DUMP_HEADING)) {
            pp_print("cannot write the table %s: it exists and is not an earlier one; remove it, "
                     "or choose another name.",
                     path);
            return false;
        }
    }
    bool done = is_stream ? write_table(path, VKI_O_APPEND) : replace_table(path);
    if (!done)
        pp_print("cannot write the table %s.", path);
    return done;
}

/* Of the user's choices only, so that a baseline survives a Valgrind with new operations. */
uint64_t pp_prices_digest(bool with_caches)
{
    uint64_t digest = 1;
    for (size_t i = 0; i < (with_caches ? PP_PARAMETERS : PP_L1_MISS_COST); i++)
        digest = pp_hash_step(digest, pp_prices.parameters[i]);
    return pp_hash_step(digest, prices_digest ? prices_digest : key_of(pp_span_of(pp_prices.name)));
}
