/* SPDX-License-Identifier: MIT */
/* Preloaded: the library's mappings fail from the FAIL_FROM'th to the FAIL_TO'th. */
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

void *mmap64(void *address, size_t size, int protection, int flags, int fd, off64_t offset)
{
    static int calls;
    const char *from = getenv("FAIL_FROM");
    const char *to = getenv("FAIL_TO");
    if (!from || !to || ++calls < atoi(from) || calls > atoi(to))
        return (void *)syscall(SYS_mmap, address, size, protection, flags, fd, offset);
    (void)!write(STDOUT_FILENO, "\"refused\"\n", 10);
    errno = ENOMEM;
    return MAP_FAILED;
}
