/* SPDX-License-Identifier: MIT */
/* Becomes the program that it is given, with no environment. */
#include <unistd.h>

int main(int count, char **arguments)
{
    return count < 2 || execve(arguments[1], arguments + 1, arguments + count);
}
