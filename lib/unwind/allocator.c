/* SPDX-License-Identifier: MIT */
#include "allocator.h"

#include <malloc.h>
#include <stdlib.h>

#include "unwinder.h"

enum { FRAMES = 256 };

/* An allocator's entries are often only a jump to the code that does the work. */
static bool leads_to(uintptr_t entry_point, uintptr_t function)
{
    struct pp_object object;
    struct pp_frame_entry entry;
    return entry_point == function ||
           (pp_object_at(entry_point, &object) && pp_eh_frame_find(&object, entry_point, &entry) &&
            pp_code_jumps_to(entry.start, entry.end, function));
}

bool pp_is_inside_allocator(void)
{
    static struct pp_frame frames[FRAMES];
    const uintptr_t family[] = {
        (uintptr_t)malloc,        (uintptr_t)calloc,         (uintptr_t)realloc, (uintptr_t)free,
        (uintptr_t)aligned_alloc, (uintptr_t)posix_memalign, (uintptr_t)memalign};
    bool whole;
    for (size_t i = pp_unwind_here(frames, FRAMES, &whole); i--;)
        for (size_t k = 0; k < PP_COUNT(family); k++)
            if (frames[i].function && leads_to(family[k], frames[i].function))
                return true;
    return false;
}
