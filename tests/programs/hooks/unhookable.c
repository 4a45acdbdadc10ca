/* SPDX-License-Identifier: MIT */
/* Functions that no jump can be put into. With an argument, runs that under a rule against writing
 * code. */
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

int tiny(int), looping(int), entered(int), entering(int), sound(int);
__asm__(
    ".macro function name\n.globl \\name\n.type \\name, @function\n\\name:\n.endm\n"
    "function tiny\n mov %edi, %eax\n ret\n.size tiny, . - tiny\n"
    "function looping\n sub $2, %edi\n cmp $10, %edi\n jg looping\n mov %edi, %eax\n ret\n"
    ".size looping, . - looping\n"
    "function entered\n inc %edi\n1: lea 1(%rdi, %rdi), %eax\n ret\n.size entered, . - entered\n"
    "function entering\n add $100, %edi\n nop\n nop\n jmp 1b\n.size entering, . - entering\n"
    "function sound\n lea 1000(%rdi), %eax\n ret\n.size sound, . - sound\n");

__attribute__((noinline)) void *curious(void)
{
    return __builtin_return_address(0);
}

int main(int count, char **arguments)
{
    enum { DENY_WRITE_EXECUTE = 65, REFUSE_EXEC_GAIN = 1, UNSUPPORTED = 77 };
    if (count > 1) {
        if (prctl(DENY_WRITE_EXECUTE, REFUSE_EXEC_GAIN, 0L, 0L, 0L) != 0)
            return UNSUPPORTED;
        execv(arguments[1], arguments + 1);
    }
    printf("%d %d %d %d %d %td\n", tiny(1), looping(99), entered(3), entering(4), sound(5),
           (char *)curious() - (char *)main);
    return 0;
}
