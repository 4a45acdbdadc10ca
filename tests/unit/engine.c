/* SPDX-License-Identifier: MIT */
/* The engine, compiled once for each processor's calling rules. */
#include "engine_guest.h"
#include "unit.h"

enum { MAIN, A, B, C, D, HANDLER, SWITCH };

struct sums {
    uint64_t nodes;
    uint64_t calls;
    uint64_t total;
    uint64_t iterations;
};

static void add_node(struct sums *sums, const struct pp_tree_node *node)
{
    sums->nodes++;
    sums->calls += node->per_call.count;
    sums->total += pp_calls_are_equal(&node->per_call) ? node->per_call.count * node->per_call.max
                                                       : node->per_call.sum;
    sums->iterations += node->iterations;
}

/* Over the nodes whose path below the root has these functions, and these sites unless NULL. */
static struct sums sum_path(const unsigned *functions, const pp_code *sites, size_t length)
{
    struct sums sums = {0};
    for (uint32_t i = 0; i < guest.tree.node_count; i++) {
        const struct guest_node *node = guest_node(i);
        size_t left = length;
        for (; left && node->record.index &&
               node->record.function == guest.functions[functions[left - 1]].code &&
               (!sites || node->call_site == sites[left - 1]);
             left--)
            node = guest_node(node->record.parent);
        if (!left && !node->record.index)
            add_node(&sums, &guest_node(i)->record);
    }
    return sums;
}

#define PATH(...) sum_path((unsigned[]){__VA_ARGS__}, NULL, PP_COUNT(((unsigned[]){__VA_ARGS__})))

static void end_in_main(void)
{
    assert_int_equal(guest.thread.depth, 1);
    guest_end();
}

static void calls_are_told_apart_by_site_and_count_an_iteration_once(void **state)
{
    (void)state;
    for (unsigned iteration = 0; iteration < 3; iteration++) {
        guest_begin();
        for (unsigned place = 1 + (iteration == 2); place <= 2; place++) {
            guest_call(A, place);
            guest_leaf(B, 7, 10 * (uint64_t)place);
            guest_return();
        }
        end_in_main();
    }
    struct sums second = sum_path((unsigned[]){A, B},
                                  (pp_code[]){guest_call_site(MAIN, 2), guest_call_site(A, 7)}, 2);
    assert_int_equal(second.calls, 3);
    assert_int_equal(second.total, 60);
    assert_int_equal(PATH(A, B).nodes, 2);
    assert_int_equal(PATH(A, B).total, 80);
    assert_int_equal(PATH(A, B).iterations, 3);
}

static void tail_calls_nest_and_their_circles_do_not_pile_up(void **state)
{
    (void)state;
    guest_begin();
    guest_call(A, 1);
    for (unsigned round = 0; round < 100; round++) {
        guest_work(1);
        guest_tail_call(B, 2 + round % 2);
        guest_work(2);
        guest_tail_call(A, 2);
    }
    guest_tail_call(C, 4);
    assert_int_equal(guest.thread.depth, 3);
    guest_work(5);
    guest_return();
    guest_work(1000);
    end_in_main();
    assert_int_equal(PATH(A).total, 305);
    assert_int_equal(PATH(A, B).calls, 100);
    assert_int_equal(PATH(A, B).total, 200);
    assert_int_equal(PATH(A, C).total, 5);
}

/* With a link register, all of these have one stack pointer. */
static void a_caller_that_takes_no_stack_outlives_its_callee(void **state)
{
    (void)state;
    guest.frame_size = 0;
    guest.functions[B].flags = PP_FUNCTION_REGION;
    guest_begin();
    guest_call(A, 1);
    guest_leaf(B, 1, 3);
    guest_leaf(C, 2, 4);
    guest_work(5);
    guest_return();
    end_in_main();
    assert_int_equal(PATH(A).total, 12);
    assert_int_equal(PATH(A, C).total, 4);
    assert_int_equal(guest.regions_returned, 1);
}

static void longjmp_ends_the_calls_that_it_skips(void **state)
{
    (void)state;
    guest.functions[B].flags = PP_FUNCTION_REGION;
    guest_begin();
    guest_call(A, 1);
    guest_call(B, 1);
    guest_call(C, 1);
    guest_work(7);
    guest_longjmp(1);
    guest_leaf(D, 2, 20);
    guest_return();
    end_in_main();
    assert_int_equal(PATH(A, B).total, 7);
    assert_int_equal(PATH(A, D).total, 20);
    assert_int_equal(guest.regions_abandoned, 1);
    assert_int_equal(guest.regions_returned, 0);
}

static void a_return_may_skip_a_frame(void **state)
{
    (void)state;
    guest_begin();
    guest_call(A, 1);
    guest_call(B, 1);
    guest_work(3);
    guest.stack->depth--;
    guest_return();
    guest_work(100);
    end_in_main();
    assert_int_equal(PATH(A).total, 3);
}

static void a_handler_shows_where_it_struck_and_may_jump_out(void **state)
{
    (void)state;
    guest_begin();
    guest_call(A, 1);
    guest_signal(HANDLER, 5);
    guest_leaf(B, 1, 3);
    guest_signal_return(guest.stack, 5);
    guest_work(10);
    guest_signal(HANDLER, 6);
    guest_call(C, 2);
    guest_longjmp(0);
    guest_work(100);
    end_in_main();
    assert_int_equal(PATH(A).total, 13);
    assert_int_equal(PATH(A, HANDLER).calls, 2);
    assert_int_equal(PATH(A, HANDLER, B).total, 3);
}

static void the_api_is_free_but_a_handler_within_it_is_not(void **state)
{
    (void)state;
    guest.functions[A].flags = PP_FUNCTION_API;
    guest_begin();
    guest_work(1); /* the call instruction */
    guest_call(A, 1);
    guest_leaf(B, 1, 500);
    guest_signal(HANDLER, 5);
    guest_work(9);
    guest_signal_return(guest.stack, 5);
    guest_work(500);
    guest_return();
    guest_work(2);
    end_in_main();
    assert_int_equal(sum_path(NULL, NULL, 0).total, 11);
    assert_int_equal(PATH(HANDLER).total, 9);
    assert_int_equal(guest.tree.node_count, 2);
}

static void a_fiber_is_charged_to_whoever_resumes_it(void **state)
{
    (void)state;
    struct guest_stack *own = guest.stack;
    struct guest_stack *fiber = guest_new_stack(C);
    guest_begin();
    guest_call(A, 1);
    guest_switch(fiber, SWITCH, 1);
    guest_call(D, 1);
    guest_work(5);
    guest_switch(own, SWITCH, 1);
    guest_work(100);
    guest_return();
    guest_call(B, 2);
    guest_switch(fiber, SWITCH, 1);
    guest_work(7);
    guest_return();
    guest_work(1);
    guest_switch(own, SWITCH, 2);
    guest_return();
    end_in_main();
    assert_int_equal(PATH(A).total, 105);
    assert_int_equal(PATH(B).total, 8);
    /* Where the stack pointer shows the switch, the switcher's call is still open. */
    assert_int_equal((PP_HAS_STACK_POINTER ? PATH(A, SWITCH, C, D) : PATH(A, C, D)).total, 5);
    assert_int_equal((PP_HAS_STACK_POINTER ? PATH(B, SWITCH, C, D) : PATH(B, C, D)).total, 7);
}

static void preempt(unsigned from, struct guest_stack *stack, unsigned to)
{
    guest_signal(HANDLER, from);
    guest_signal_return(stack, to);
}

static void tasks_that_wait_at_one_address_get_no_wrong_caller(void **state)
{
    (void)state;
    struct guest_stack *own = guest.stack;
    struct guest_stack *first = guest_new_stack(A);
    struct guest_stack *second = guest_new_stack(B);
    guest_begin();
    preempt(9, first, 0);
    guest_call(D, 1);
    preempt(5, second, 0);
    guest_call(D, 1);
    for (unsigned round = 0; round < 100; round++) {
        preempt(5, own, 9);
        preempt(9, round % 2 ? second : first, 5);
        guest_work(1);
        guest_return();
        guest_leaf(C, 2, round % 2 ? 100 : 10);
        guest_call(D, 1);
        assert_int_equal(guest.thread.depth, 4);
    }
    preempt(5, own, 9);
    end_in_main();
    assert_int_equal(PATH(A, C).total, 500);
    assert_int_equal(PATH(B, C).total, 5000);
    assert_int_equal(PATH(D).total, 100);
}

static void recurse_twice(unsigned levels)
{
    for (unsigned place = 1; place <= 2 && levels; place++) {
        guest_call(A, place);
        guest_work(1);
        recurse_twice(levels - 1);
        guest_return();
    }
}

static void a_recursion_takes_one_node_for_each_level(void **state)
{
    (void)state;
    guest_begin();
    guest_call(A, 1);
    recurse_twice(12);
    guest_return();
    end_in_main();
    assert_int_equal(guest.tree.node_count, 14);
    assert_int_equal(PATH(A).total, 8190);
    assert_int_equal(PATH(A, A, A, A).calls, 8);
}

static void a_deep_recursion_is_folded_with_its_cost(void **state)
{
    (void)state;
    guest_begin();
    for (unsigned level = 0; level < PP_MAX_TREE_DEPTH + 100; level++) {
        guest_call(A, 1);
        guest_work(1);
    }
    while (guest.stack->depth)
        guest_return();
    assert_true(guest.track->folded);
    end_in_main();
    const struct pp_tree_node *last = &guest_node(PP_MAX_TREE_DEPTH + 1)->record;
    assert_int_equal(last->function, PP_CODE_FOLDED);
    assert_int_equal(last->per_call.max, 100);
}

static void many_sites_fold_no_path(void **state)
{
    (void)state;
    enum { SITES = 600 };
    _Static_assert(SITES * SITES > PP_MAX_PATHS, "more than a tree has room for");
    guest_begin();
    for (unsigned outer = 1; outer <= SITES; outer++) {
        guest_call(A, outer);
        for (unsigned inner = 1; inner <= SITES; inner++)
            guest_leaf(B, inner, 1);
        guest_return();
    }
    guest_leaf(C, 1, 5);
    end_in_main();
    assert_false(guest.track->folded);
    assert_in_range(guest.tree.node_count, PP_MAX_EXTRA_NODES, PP_MAX_EXTRA_NODES + 10);
    assert_int_equal(PATH(A, B).total, SITES * SITES);
    assert_int_equal(PATH(A, B).iterations, 1);
    assert_int_equal(PATH(C).total, 5);
}

/* The model of the random programs: each path of functions is a number with a digit for each, and
 * each unit of work is added to every path that is open. */
enum { RANDOM_FUNCTIONS = 4, RADIX = RANDOM_FUNCTIONS + 1, LONGEST = 5, PATHS = 3125 };

struct model {
    struct sums sums[PATHS];
    unsigned last_iteration[PATHS];
    unsigned iteration;
    unsigned path;
    unsigned length;
    /* For each real frame: the length of the path below it, and whether it is a handler's. */
    unsigned below[LONGEST + 1];
    bool is_handler[LONGEST + 1];
    uint64_t random;
};

static unsigned pick(struct model *model, unsigned choices)
{
    model->random = pp_hash_step(model->random, 1);
    return (unsigned)(model->random % choices);
}

static void model_enter(struct model *model, unsigned function)
{
    model->path = model->path * RADIX + function;
    model->length++;
    model->sums[model->path].calls++;
    model->sums[model->path].iterations += model->last_iteration[model->path] != model->iteration;
    model->last_iteration[model->path] = model->iteration;
}

static void model_leave_to(struct model *model, unsigned length)
{
    for (; model->length > length; model->length--)
        model->path /= RADIX;
}

static bool is_open(const struct model *model, unsigned function)
{
    unsigned path = model->path;
    while (path && path % RADIX != function)
        path /= RADIX;
    return path != 0;
}

static void random_return(struct model *model)
{
    unsigned depth = guest.stack->depth;
    model_leave_to(model, model->below[depth]);
    if (model->is_handler[depth])
        guest_signal_return(guest.stack, 500);
    else
        guest_return();
}

static void random_longjmp(struct model *model)
{
    unsigned depth = pick(model, guest.stack->depth);
    unsigned function = guest.stack->frames[depth].function;
    /* An address alone does not tell which call of a function is meant. */
    for (unsigned path = model->path, length = model->length; length > model->below[depth + 1];
         length--, path /= RADIX)
        if (path % RADIX == function && !PP_HAS_STACK_POINTER)
            return;
    model_leave_to(model, model->below[depth + 1]);
    guest_longjmp(depth);
}

static void random_step(struct model *model)
{
    unsigned depth = guest.stack->depth;
    unsigned function = 1 + pick(model, RANDOM_FUNCTIONS);
    unsigned place = 1 + pick(model, 3);
    unsigned action = pick(model, 20);
    uint64_t cost = pick(model, 50);
    guest_work(cost);
    for (unsigned path = model->path; path; path /= RADIX)
        model->sums[path].total += cost;
    if (action < 10 && model->length < LONGEST) {
        model->below[depth + 1] = model->length;
        model->is_handler[depth + 1] = action == 0;
        model_enter(model, function);
        if (action == 0)
            guest_signal(function, 500);
        else
            guest_call(function, place);
    } else if (action < 13 && depth && model->length < LONGEST && !is_open(model, function)) {
        model_enter(model, function);
        guest_tail_call(function, 10 + place);
    } else if (action == 13 && depth) {
        random_longjmp(model);
    } else if (depth) {
        random_return(model);
    }
}

static void random_programs_match_a_brute_force_model(void **state)
{
    (void)state;
    static struct model model = {.random = 20261229};
    static struct sums found[PATHS];
    for (model.iteration = 1; model.iteration <= 300; model.iteration++) {
        guest_begin();
        /* Some fill the track's list of calls several times. */
        for (unsigned step = model.iteration % 50 ? pick(&model, 300) : 20000; step; step--)
            random_step(&model);
        while (guest.stack->depth)
            random_return(&model);
        end_in_main();
    }
    for (uint32_t i = 1; i < guest.tree.node_count; i++) {
        size_t path = 0;
        size_t weight = 1;
        for (uint32_t at = i; at; at = guest_node(at)->record.parent, weight *= RADIX)
            for (unsigned function = 1; function < RADIX; function++)
                if (guest.functions[function].code == guest_node(at)->record.function)
                    path += weight * function;
        assert_in_range(path, 1, PATHS - 1);
        add_node(&found[path], &guest_node(i)->record);
    }
    assert_true(guest.tree.node_count > 2 * guest.tree.path_count);
    for (size_t path = 1; path < PATHS; path++) {
        assert_int_equal(found[path].calls, model.sums[path].calls);
        assert_int_equal(found[path].total, model.sums[path].total);
        assert_int_equal(found[path].iterations, model.sums[path].iterations);
    }
}

static void the_map_matches_an_array(void **state)
{
    (void)state;
    enum { KEYS = 3000 };
    static uint64_t expected[KEYS];
    struct pp_map map = {0};
    for (uint64_t step = 0, random = 1; step < 50000; step++) {
        random = pp_hash_step(random, step);
        uint64_t key = 1 + random % (KEYS - 1);
        expected[key] = step % 3 ? random : 0;
        pp_map_set_number(&map, key << 32, expected[key]);
    }
    pp_map_remove_range(&map, (uint64_t)100 << 32, (uint64_t)200 << 32);
    for (uint64_t key = 1; key < KEYS; key++)
        assert_int_equal(pp_map_get_number(&map, key << 32), key / 100 == 1 ? 0 : expected[key]);
    pp_map_clear(&map);
}

#define GUEST_TEST(name) cmocka_unit_test_setup_teardown(name, guest_set_up, guest_tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        GUEST_TEST(calls_are_told_apart_by_site_and_count_an_iteration_once),
        GUEST_TEST(tail_calls_nest_and_their_circles_do_not_pile_up),
        GUEST_TEST(a_caller_that_takes_no_stack_outlives_its_callee),
        GUEST_TEST(longjmp_ends_the_calls_that_it_skips),
        GUEST_TEST(a_return_may_skip_a_frame),
        GUEST_TEST(a_handler_shows_where_it_struck_and_may_jump_out),
        GUEST_TEST(the_api_is_free_but_a_handler_within_it_is_not),
        GUEST_TEST(a_fiber_is_charged_to_whoever_resumes_it),
        GUEST_TEST(a_recursion_takes_one_node_for_each_level),
        GUEST_TEST(a_deep_recursion_is_folded_with_its_cost),
        GUEST_TEST(many_sites_fold_no_path),
        GUEST_TEST(random_programs_match_a_brute_force_model),
        cmocka_unit_test(the_map_matches_an_array),
    };
    const struct CMUnitTest by_address[] = {
        GUEST_TEST(tasks_that_wait_at_one_address_get_no_wrong_caller),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    return failed + (PP_HAS_STACK_POINTER ? 0 : cmocka_run_group_tests(by_address, NULL, NULL));
}
