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
    if (++calls < atoi(getenv("FAIL_FROM")) || calls > atoi(getenv("FAIL_TO")))
        return (void *)syscall(SYS_mmap, address, size, protection, flags, fd, offset);
    (void)!write(STDOUT_FILENO, "\"refused\"\n", 10);
    errno = ENOMEM;
    return MAP_FAILED;
}
