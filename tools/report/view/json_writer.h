/* SPDX-License-Identifier: MIT */
/* The model's parts as JSON. */
#ifndef REPORT_JSON_WRITER_H
#define REPORT_JSON_WRITER_H

#include <json.h>
#include <stdio.h>

#include "tools/report/analysis/explain.h"

enum { JSON_SCHEMA = 1 };

/* Each leaves the field out if there is nothing to put: NULL, empty text, or not a number. */
void put(json_object *object, const char *key, json_object *value);
void put_text(json_object *object, const char *key, const char *raw);
void put_real(json_object *object, const char *key, double value);

void put_count(json_object *object, const char *key, uint64_t value);
void put_flag(json_object *object, const char *key, bool value);
/* As "rank", unless the process has none. */
void put_rank(json_object *object, int64_t rank);
/* These return what they added. */
json_object *put_array(json_object *object, const char *key);
json_object *put_object(json_object *object, const char *key);
json_object *append_object(json_object *array);

/* Invalid UTF-8 becomes U+FFFD. */
json_object *json_of_text(const char *raw);
json_object *json_of_texts(const GPtrArray *texts);
json_object *json_of_tags(struct tags tags);
json_object *json_of_frame(const struct frame *frame);
json_object *json_of_stack(const struct stack *stack);
/* As "line", if code of the user's is to blame. */
void put_line_to_change(json_object *object, const struct blame *blame);
/* NULL if it names no change. */
json_object *json_of_explanation(const struct explanation *explanation);

/* Takes `object`. */
void print_json(FILE *out, json_object *object);

/* For millions of small objects, where json-c's would take half as long again. Text must be safe:
 * see fmt.h. */
void json_append_string(GString *json, const char *safe);
/* Of any member but the first. */
GString *json_append_key(GString *json, const char *safe);
void json_append_digits(GString *json, uint64_t value, int least_digits);

#endif
