/* SPDX-License-Identifier: MIT */
/* A motor's speed loop on a 1 kHz timer interrupt. Like most firmware it never exits.
 * One glitch of the sensor makes the loop sort its whole history, inside the interrupt. */
#include <peakprof.h>

#define SYSTICK ((volatile uint32_t *)0xe000e010)

enum { CLOCK_HZ = 25000000, LOOP_HZ = 1000, HISTORY = 64, GLITCH_AT = 700 };

static float history[HISTORY];
static float speed;
static float integral;
static uint32_t ticks;
static peakprof_region *control;

static float read_sensor(void)
{
    return ticks == GLITCH_AT ? 9000.0F : speed + (float)(ticks * 37 % 16) / 8;
}

static float median_of_history(void)
{
    float sorted[HISTORY];
    for (int count = 0; count < HISTORY; count++) {
        int at = count;
        for (; at > 0 && sorted[at - 1] > history[count]; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = history[count];
    }
    return sorted[HISTORY / 2];
}

static float filter(float sample)
{
    if (sample - history[(ticks - 1) % HISTORY] > 500)
        sample = median_of_history();
    return history[ticks % HISTORY] = sample;
}

static float regulate(float error)
{
    integral += error * 0.02F;
    return error * 0.4F + integral;
}

void SysTick_Handler(void)
{
    peakprof_region_begin(control);
    float sample = read_sensor();
    peakprof_tag_int("rpm", (int32_t)sample);
    float drive = regulate(3000 - filter(sample));
    speed += (drive - speed) * 0.05F;
    ticks++;
    peakprof_region_end(control);
}

int main(void)
{
    control = peakprof_region_get("control");
    SYSTICK[1] = CLOCK_HZ / LOOP_HZ - 1;
    SYSTICK[2] = 0;
    SYSTICK[0] = 7; /* count the processor's clock, and interrupt */
    for (;;)
        __asm__ volatile("wfi");
}
