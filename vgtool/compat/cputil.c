/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cputil.h"

#include "callgrind.h"
#include "format/requests.h"
#include "vgtool/core/threads.h"
#include "vgtool/cost_model/prices.h"

bool pp_cputil_request(const UWord *arguments, UWord *result)
{
    if (arguments[0] < PP_CPUTIL_REGISTER || arguments[0] > PP_CPUTIL_GET_DIVISOR)
        return false;
    if (!pp_prices.counts_cycles) {
        pp_prices.counts_cycles = pp_driver.has_secondary_counter = true;
        pp_retranslate();
    }
    pp_callgrind_expect_no_dumps();
    uint64_t cycles = pp_counter_value(&pp_running.guest, pp_prices.cycle_counter);
    bool registers = arguments[0] == PP_CPUTIL_REGISTER && !pp_running.cputil.registered;
    pp_running.cputil.registered |= registers;
    if (registers || arguments[0] == PP_CPUTIL_CLEAR)
        pp_running.cputil.zero = cycles;
    *result = 0;
    if (arguments[0] == PP_CPUTIL_GET_COUNTER && pp_running.cputil.registered)
        *result = cycles - pp_running.cputil.zero;
    if (arguments[0] == PP_CPUTIL_GET_DIVISOR)
        *result = pp_prices.parameters[PP_DIVISOR];
    return true;
}
