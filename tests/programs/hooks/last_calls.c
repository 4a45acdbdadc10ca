/* SPDX-License-Identifier: MIT */
/* Writes twice: by itself, and when exit flushes its output. */
#include <stdio.h>
#include <unistd.h>

int main(void)
{
    return write(STDOUT_FILENO, "first\n", 6) < 0 || puts("last") < 0;
}
