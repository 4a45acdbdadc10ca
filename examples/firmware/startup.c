/* SPDX-License-Identifier: MIT */
/* From reset to main() on a Cortex-M4, with no libc. */
#include <stdint.h>

#define CPACR (*(volatile uint32_t *)0xe000ed88)

extern uint32_t data_start[], data_end[], data_image[], bss_start[], bss_end[], stack_top[];

int main(void);

/* Ends a run under QEMU. On a chip with no debugger it would be a fault. */
static void exit_by_semihosting(int status)
{
    enum { EXIT_WITH_STATUS = 0x20, APPLICATION_EXIT = 0x20026 };
    const uint32_t arguments[] = {APPLICATION_EXIT, (uint32_t)status};
    __asm__ volatile("mov r0, %0; mov r1, %1; bkpt 0xab"
                     :
                     : "r"(EXIT_WITH_STATUS), "r"(arguments)
                     : "r0", "r1", "memory");
}

void Reset_Handler(void)
{
    const uint32_t *from = data_image;
    for (volatile uint32_t *to = data_start; to != data_end; to++)
        *to = *from++;
    for (volatile uint32_t *to = bss_start; to != bss_end; to++)
        *to = 0;
    CPACR |= 0xf << 20; /* the FPU */
    __asm__ volatile("dsb; isb");
    exit_by_semihosting(main());
}

void Default_Handler(void)
{
    for (;;) {
    }
}

#define OPTIONAL __attribute__((weak, alias("Default_Handler")))
void HardFault_Handler(void) OPTIONAL;
void SVC_Handler(void) OPTIONAL;
void PendSV_Handler(void) OPTIONAL;
void SysTick_Handler(void) OPTIONAL;

__attribute__((section(".vectors"), used)) static void (*const vectors[16])(void) = {
    [0] = (void (*)(void))stack_top, [1] = Reset_Handler, [2] = Default_Handler,
    [3] = HardFault_Handler,         [11] = SVC_Handler,  [14] = PendSV_Handler,
    [15] = SysTick_Handler,
};
