/* SPDX-License-Identifier: MIT */
/* The tasks run inside the barrier that ends `single`. */
#include <peakprof.h>
#include <stdlib.h>
#include <unistd.h>

static void *volatile kept;

static void run_tasks(void)
{
#pragma omp parallel num_threads(2)
    {
#pragma omp single
        for (int i = 0; i < 8; i++) {
#pragma omp task
            getppid();
        }
#pragma omp critical
        kept = NULL;
    }
}

int main(void)
{
    run_tasks();
    PEAKPROF_SCOPE("tasks");
    run_tasks();
}
