/* SPDX-License-Identifier: MIT */
/* Following a plan's recipes, to tag the iteration of a call. */
#ifndef PP_CALL_TAGS_H
#define PP_CALL_TAGS_H

#include "plan.h"
#include "recorder/recorder.h"

/* A call at its entry, as its host sees it. */
struct pp_call_state {
    uint64_t (*word)(const struct pp_call_state *call, uint64_t word);
    /* Within one page; false if that cannot be read. */
    bool (*read)(uint64_t address, void *into, size_t size);
    uint64_t sp;
    uint64_t bias;
};

/* Sets those of --tag. One behind a bad pointer is left out. */
void pp_tag_call(struct pp_recorder *recorder, const struct pp_plan *plan,
                 const struct pp_planned_function *function, const struct pp_call_state *call);
/* Sets the default tag `which`, given the word that its recipe names. */
void pp_tag_default(struct pp_recorder *recorder, const struct pp_plan *plan,
                    const struct pp_recipe *recipe, unsigned which, uint64_t word);

#endif
