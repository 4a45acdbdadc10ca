/* SPDX-License-Identifier: MIT */
#include "sanitizer.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/compiler.h"

#define OBSTACLE(name, flag)                                                                       \
    "it was built with " name ", which cannot run under Valgrind; build it without "               \
    "-fsanitize=" flag

static const struct {
    const char *symbol;
    const char *obstacle;
} sanitizers[] = {
    {"__asan_init", OBSTACLE("AddressSanitizer", "address")},
    {"__tsan_init", OBSTACLE("ThreadSanitizer", "thread")},
    {"__msan_init", OBSTACLE("MemorySanitizer", "memory")},
};

static bool lies_in(size_t size, uint64_t offset, uint64_t length)
{
    return offset <= size && length <= size - offset;
}

/* A weak reference only asks whether the sanitizer is there. */
static const char *search_symbols(const char *file, size_t size, const ElfW(Shdr) * table,
                                  const ElfW(Shdr) * names)
{
    if (!lies_in(size, table->sh_offset, table->sh_size) || table->sh_offset % sizeof(long) ||
        !lies_in(size, names->sh_offset, names->sh_size) || !names->sh_size ||
        file[names->sh_offset + names->sh_size - 1])
        return NULL;
    const ElfW(Sym) *symbol = (const void *)(file + table->sh_offset);
    for (size_t left = table->sh_size / sizeof(*symbol); left--; symbol++) {
        if (symbol->st_name >= names->sh_size ||
            (symbol->st_shndx == SHN_UNDEF && ELF32_ST_BIND(symbol->st_info) == STB_WEAK))
            continue;
        for (size_t i = 0; i < PP_COUNT(sanitizers); i++)
            if (strcmp(file + names->sh_offset + symbol->st_name, sanitizers[i].symbol) == 0)
                return sanitizers[i].obstacle;
    }
    return NULL;
}

static const char *search_elf(const char *file, size_t size)
{
    const ElfW(Ehdr) *header = (const void *)file;
    if (size < sizeof(*header) || memcmp(file, ELFMAG, SELFMAG) != 0 ||
        header->e_shentsize != sizeof(ElfW(Shdr)) || header->e_shoff % sizeof(long) ||
        !lies_in(size, header->e_shoff, header->e_shnum * sizeof(ElfW(Shdr))))
        return NULL;
    const ElfW(Shdr) *sections = (const void *)(file + header->e_shoff);
    const char *found = NULL;
    for (const ElfW(Shdr) *each = sections; !found && each < sections + header->e_shnum; each++)
        if ((each->sh_type == SHT_DYNSYM || each->sh_type == SHT_SYMTAB) &&
            each->sh_link < header->e_shnum)
            found = search_symbols(file, size, each, &sections[each->sh_link]);
    return found;
}

const char *pp_sanitizer_in_file(const char *path)
{
    struct stat status;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    size_t size = fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
    void *file = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (file == MAP_FAILED)
        return NULL;
    const char *found = search_elf(file, size);
    munmap(file, size);
    return found;
}

const char *pp_sanitizer_in_process(void)
{
    for (size_t i = 0; i < PP_COUNT(sanitizers); i++)
        if (dlsym(RTLD_DEFAULT, sanitizers[i].symbol))
            return sanitizers[i].obstacle;
    /* gcc's -static-libasan exports nothing. */
    return pp_sanitizer_in_file("/proc/self/exe");
}
