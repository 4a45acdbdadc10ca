/* SPDX-License-Identifier: MIT */
#include "exports.h"

#include <linux/elf.h>

enum { TAG_GNU_HASH = 0x6ffffef5 };

#if UINTPTR_MAX > UINT32_MAX
typedef Elf64_Dyn elf_tag;
typedef Elf64_Sym elf_symbol;
#else
typedef Elf32_Dyn elf_tag;
typedef Elf32_Sym elf_symbol;
#endif

/* The tables are no objects that a sanitizer knows of. */
#define UNCHECKED __attribute__((no_sanitize("address")))

UNCHECKED static uintptr_t value_of(const struct pp_image *image, long wanted)
{
    for (const elf_tag *tag = (const void *)image->dynamic; tag && tag->d_tag != DT_NULL; tag++)
        if (tag->d_tag == wanted)
            return (uintptr_t)tag->d_un.d_val;
    return 0;
}

/* The loader adds the bias to these on most processors. */
static const void *table_of(const struct pp_image *image, long wanted)
{
    uintptr_t address = value_of(image, wanted);
    if (address && address < image->bias)
        address += image->bias;
    return address < image->end ? (const void *)address : NULL;
}

/* Only a hash table tells. In GNU's, the last symbol ends the chain that starts last. */
UNCHECKED static uint32_t count_symbols(const struct pp_image *image)
{
    const struct {
        uint32_t buckets, first_symbol, filter_words, shift;
        uintptr_t filter[];
    } *table = table_of(image, TAG_GNU_HASH);
    if (!table) {
        const uint32_t *sizes = table_of(image, DT_HASH);
        return sizes ? sizes[1] : 0;
    }
    const uint32_t *starts = (const void *)(table->filter + table->filter_words);
    const uint32_t *chains = starts + table->buckets;
    uint32_t last = 0;
    for (uint32_t i = 0; i < table->buckets; i++)
        last = PP_MAX(last, starts[i]);
    if (!last || last < table->first_symbol)
        return 0;
    while (!(chains[last - table->first_symbol] & 1))
        last++;
    return last + 1;
}

struct pp_exports pp_exports_of(const struct pp_image *image)
{
    struct pp_exports exports = {table_of(image, DT_SYMTAB), table_of(image, DT_STRTAB),
                                 value_of(image, DT_STRSZ), 0};
    if (exports.symbols && exports.names)
        exports.left = count_symbols(image);
    return exports;
}

UNCHECKED bool pp_exports_next(struct pp_exports *exports, struct pp_export *function)
{
    while (exports->left) {
        const elf_symbol *symbol = (const elf_symbol *)exports->symbols + --exports->left;
        if (ELF_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF &&
            symbol->st_name < exports->names_size) {
            *function = (struct pp_export){symbol->st_value, symbol->st_size,
                                           exports->names + symbol->st_name};
            return true;
        }
    }
    return false;
}
