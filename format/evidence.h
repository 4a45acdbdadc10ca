/* SPDX-License-Identifier: MIT */
/* Sums of what the kernel did to a thread. */
#ifndef PP_EVIDENCE_H
#define PP_EVIDENCE_H

#include "format.h"

/* With a `factor` of -1 it subtracts. */
PP_INLINE void pp_evidence_add_times(struct pp_evidence *sum, const struct pp_evidence *term,
                                     int factor)
{
    sum->preempted_ns += term->preempted_ns * (uint64_t)factor;
    sum->blocked_ns += term->blocked_ns * (uint64_t)factor;
    sum->lost_ns += term->lost_ns * (uint64_t)factor;
    sum->preemptions += term->preemptions * (uint32_t)factor;
    sum->blocks += term->blocks * (uint32_t)factor;
    sum->page_faults += term->page_faults * (uint32_t)factor;
    sum->huge_page_faults += term->huge_page_faults * (uint32_t)factor;
    sum->migrations += term->migrations * (uint32_t)factor;
    sum->lost_switches += term->lost_switches * (uint32_t)factor;
}

PP_INLINE void pp_evidence_add(struct pp_evidence *sum, const struct pp_evidence *term)
{
    pp_evidence_add_times(sum, term, 1);
}

PP_INLINE uint64_t pp_evidence_off_cpu(const struct pp_evidence *evidence)
{
    return evidence->preempted_ns + evidence->blocked_ns + evidence->lost_ns;
}

/* The rings are read outside the clock's reads, so a switch may fall between the two. */
PP_INLINE void pp_evidence_limit(struct pp_evidence *evidence, uint64_t elapsed_ns)
{
    evidence->blocked_ns = PP_MIN(evidence->blocked_ns, elapsed_ns);
    elapsed_ns -= evidence->blocked_ns;
    evidence->preempted_ns = PP_MIN(evidence->preempted_ns, elapsed_ns);
    evidence->lost_ns = PP_MIN(evidence->lost_ns, elapsed_ns - evidence->preempted_ns);
}

#endif
