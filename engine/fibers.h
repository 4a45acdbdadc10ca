/* SPDX-License-Identifier: MIT */
/* A fiber's frames lie on top of those of whoever resumed it, so its work is charged there. When
 * control goes back below them they are parked, until some thread resumes the fiber. */
#ifndef PP_FIBERS_H
#define PP_FIBERS_H

#include "map.h"
#include "thread.h"

struct pp_fiber {
    uint64_t key;
    void *of_driver;
    uint32_t sharers; /* other fibers that cannot be told from this one */
    uint32_t count;
    struct pp_shadow_frame frames[]; /* from its boundary up */
};

/* By a key that the calling rules choose, and by which they know the fiber when it goes on. */
extern struct pp_map pp_parked_fibers;

/* Copies the frames from `boundary` up, in place of any fiber with this key. */
void pp_fiber_park(const struct pp_guest_thread *thread, uint32_t boundary, uint64_t key);
/* Pushes its first `count` frames. The fiber is then parked no longer. */
void pp_fiber_resume(struct pp_guest_thread *thread, struct pp_fiber *fiber, uint32_t count);
void pp_fibers_forget(void);

#endif
