/* SPDX-License-Identifier: MIT */
/* ranks RANK ITERATION TURNS: an MPI program in which one rank does more work in one iteration. */
#include <mpi.h>
#include <peakprof.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "work.h"

SEPARATE void rebalance(long turns)
{
    TURN(turns);
}

int main(int count, char **words)
{
    int rank;
    if (count != 4 || MPI_Init(&count, &words) != MPI_SUCCESS)
        return 1;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    long planted = rank == strtol(words[1], NULL, 10) ? strtol(words[2], NULL, 10) : -1;
    printf("%d %d\n", rank, (int)getpid());
    for (int i = 0; i < 20; i++) {
        PEAKPROF_BEGIN("step");
        TURN(1000);
        if (i == planted)
            rebalance(strtol(words[3], NULL, 10));
        PEAKPROF_END("step");
    }
    /* All four captures are live at once. */
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
