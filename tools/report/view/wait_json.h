/* SPDX-License-Identifier: MIT */
/* Waits, rivals and the places of page faults, as JSON. */
#ifndef REPORT_WAIT_JSON_H
#define REPORT_WAIT_JSON_H

#include "json_writer.h"
#include "tools/report/model/waits.h"

json_object *json_of_wait(const struct peak_wait *wait);
/* Nothing unless the run was watched. */
void put_waits(json_object *object, const struct capture *capture, const struct peak *peak);

#endif
