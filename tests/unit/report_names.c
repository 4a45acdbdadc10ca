/* SPDX-License-Identifier: MIT */
/* Short names of functions, and paths of sources. */
#include <string.h>

#include "base/compiler.h"
#include "tools/report/symbols/source_path.h"
#include "tools/report/symbols/sources.h"
#include "tools/report/util/fmt.h"
#include "tools/report/util/intern.h"
#include "tools/report/util/short_name.h"
#include "unit.h"

static void a_short_name_keeps_scopes_and_the_own_name(void **state)
{
    (void)state;
    static const char *const names[][2] = {
        {"void std::vector<std::pair<int, float>, std::allocator<std::pair<int, float> > "
         ">::_M_realloc_insert<int>(int*, int&&)",
         "std::vector::_M_realloc_insert"},
        {"std::__cxx11::basic_string<char>::size() const", "std::basic_string::size"},
        {"std::map<int, int>::iterator const& ns::find[abi:cxx11]<3>(int)", "ns::find"},
        {"(anonymous namespace)::Grid::~Grid()", "(anonymous namespace)::Grid::~Grid"},
        {"int (anonymous namespace)::f<int>(int)", "(anonymous namespace)::f"},
        {"A::run(int) const::{lambda(std::pair<int, int>)#2}::operator()(int) const",
         "A::run::{lambda#2}::operator()"},
        {"std::ostream& std::operator<< <char>(std::ostream&, char)", "std::operator<<"},
        {"bool operator< <int>(A<int>, A<int>)", "operator<"},
        {"A<int>::operator->() const", "A::operator->"},
        {"A<int>::operator unsigned long() const", "A::operator unsigned long"},
        {"operator new[](unsigned long)", "operator new[]"},
        {"void call<&A::operator>, (1)>(2)>(int)", "call"},
        {"decltype ({parm#1}<(3)) less<int>(int)", "less"},
        {"void (*pick<int>(int))(long)", "pick"},
        {"non-virtual thunk to B<int>::f(int)", "non-virtual thunk to B::f"},
        {"<alloc::vec::Vec<T,A> as core::ops::Drop>::drop::h0123456789abcdef",
         "alloc::vec::Vec::drop"},
        {"core::ptr::drop_in_place::<fn(u8) -> u8>", "core::ptr::drop_in_place"},
        {"core::fmt::<impl core::fmt::Debug for u8>::fmt::{{closure}}",
         "core::fmt::u8::fmt::{{closure}}"},
    };
    for (size_t i = 0; i < PP_COUNT(names); i++)
        assert_string_equal(short_name(names[i][0]), names[i][1]);
}

static void other_names_stay_whole(void **state)
{
    (void)state;
    static const char *const names[] = {
        "main", "", "[unknown callers]", "a (deleted)+0x10", "JS:*step /app/a.js:3:1", "f<(", "(x)",
    };
    for (size_t i = 0; i < PP_COUNT(names); i++)
        assert_string_equal(short_name(names[i]), names[i]);
}

static void outer_scopes_go_first(void **state)
{
    (void)state;
    const char *name = "engine::audio::Mixer<float>::steal(int)";
    assert_string_equal(fmt_function(name, 70), name);
    assert_string_equal(fmt_function(name, 27), "engine::audio::Mixer::steal");
    assert_string_equal(fmt_function(name, 26), "…::audio::Mixer::steal");
    assert_string_equal(fmt_function(name, 8), "…::steal");
    assert_string_equal(fmt_function(name, 5), "steal");
}

static void a_path_is_joined_and_loses_its_dots(void **state)
{
    (void)state;
    assert_string_equal(source_path("/no/build", "../src/./a.c"), "/no/src/a.c");
    assert_string_equal(source_path("/no/build", "/no/bin/../include/a.h"), "/no/include/a.h");
    assert_string_equal(source_path(".", "./src/a.c"), "src/a.c");
    assert_string_equal(source_path("./build", "../../a.c"), "../a.c");
    assert_string_equal(source_path("./malloc", "./malloc/malloc.c"), "malloc/malloc.c");
    assert_string_equal(source_path(NULL, "a.c"), "a.c");
}

static void nothing_remembered_of_a_source_outlives_the_interned_names(void **state)
{
    (void)state;
    for (int round = 0; round < 2; round++) {
        const char *problem = source_find("/no/a.c", intern_location(NULL, 0, "f"))->problem;
        assert_non_null(strstr(problem, "--source-dir"));
        assert_ptr_equal(intern(problem), problem);
        intern_forget();
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_short_name_keeps_scopes_and_the_own_name),
        cmocka_unit_test(other_names_stay_whole),
        cmocka_unit_test(outer_scopes_go_first),
        cmocka_unit_test(a_path_is_joined_and_loses_its_dots),
        cmocka_unit_test(nothing_remembered_of_a_source_outlives_the_interned_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
