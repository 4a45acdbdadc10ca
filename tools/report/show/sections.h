/* SPDX-License-Identifier: MIT */
/* Fitting the parts of a report into a number of lines. */
#ifndef REPORT_SECTIONS_OF_TEXT_H
#define REPORT_SECTIONS_OF_TEXT_H

#include "text_view.h"

/* What the sections of one region are about. */
struct topic {
    const struct region *region;
    const struct peak *peak;         /* or NULL */
    struct explanation *explanation; /* or NULL */
    const char *title;               /* of the peak, in its sentence */
    guint room;                      /* the lines that the section may take */
};

struct section {
    void (*print)(const struct view *view, const struct topic *topic);
    unsigned rank; /* the lower, the sooner it gets its least */
    unsigned
        least; /* lines below which it is left out; 0 for all or none. It may be cut to that. */
    unsigned spare_rank; /* the lower, the sooner it gets the rest */
};

/* In their order, and whole unless the view has a limit. */
void print_sections(const struct view *view, struct topic topic, const struct section *sections,
                    size_t count);
/* What `print` writes; for free(). */
char *section_text(const struct view *view, const struct topic *topic,
                   void (*print)(const struct view *view, const struct topic *topic));
guint count_lines(const char *text);

/* show_peak.c */
void print_reason(const struct view *view, const struct topic *topic);
void print_spikes(const struct view *view, const struct topic *topic);
void print_hazard_summary(const struct view *view, const struct topic *topic);
void print_tree(const struct view *view, const struct topic *topic);

#endif
