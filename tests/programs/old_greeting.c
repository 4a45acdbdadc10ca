/* SPDX-License-Identifier: MIT */
/* Greets the tool as a libpeakprof of protocol version 1 does, and then marks a region. */
#include <stdio.h>
#include <valgrind/valgrind.h>

enum { HELLO = 'P' << 24 | 'K' << 16, REGION, BEGIN, END };

int main(void)
{
    char reply[40] = "";
    if (!VALGRIND_DO_CLIENT_REQUEST_EXPR(0, HELLO, 0, 0, reply, 0, 0))
        return 1;
    unsigned long region = VALGRIND_DO_CLIENT_REQUEST_EXPR(0, REGION, "step", 0, 0, 0, 0);
    VALGRIND_DO_CLIENT_REQUEST_STMT(BEGIN, region, 0, 0, 0, 0);
    VALGRIND_DO_CLIENT_REQUEST_STMT(END, region, reply, 0, 0, 0);
    puts("done");
}
