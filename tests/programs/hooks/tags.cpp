/* SPDX-License-Identifier: MIT */
/* Each function is called once, with values that the tests know. */
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <sys/mman.h>

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

enum method { GET, PUT = 7, BACK = -2 };
enum class level : uint8_t { low, high = 200 };

struct command {
    const char *name;
    short arity;
};

struct header {
    long id;
};

struct request : header {
    const char *path;
    method how;
    command *cmd;
    float weight;
    char code[4];
    unsigned flag : 3;
    int delta : 5;
    union {
        int number;
    };
    int sizes[3];
    std::string host;
    std::string_view verb;
    std::unique_ptr<command> owned;
};

struct point {
    int x, y;
    double z;
};

struct large {
    long words[5];
};

volatile long sink;
int generation = 41;
namespace config
{
command fallback = {"none", -1};
}

APART void fill(int n)
{
    sink = n;
}

APART double scale(double gain)
{
    sink = 1;
    return gain * 2;
}

APART level kinds(int8_t small, float real, method how, uint64_t huge)
{
    sink = small + (long)real + how + (long)huge;
    fill(5000);
    return level::high;
}

APART int serve(request *request, const char *sql, int n)
{
    sink = request->id + sql[0] + n;
    request->path = "changed";
    generation++;
    return -3;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the case
APART large by_value(point at, large bulk, std::string text, long a, long b, long c, short last)
{
    sink = at.x + at.y + (long)at.z + bulk.words[3] + (long)text.size() + a + b + c + last;
    return bulk;
}

APART void careless(request *null, request *wild, const char *unended, const char *at_edge)
{
    sink = (long)null + (long)wild + (long)unended + (long)at_edge;
}

struct synth {
    int voices; // NOLINT(misc-non-private-member-variables-in-classes)
    APART void render(const request &asked)
    {
        sink = voices + asked.id;
    }
};

int main()
{
    command keys = {"keys", 2};
    request asked;
    asked.id = 99;
    asked.path = "/index";
    asked.how = BACK;
    asked.cmd = &keys;
    asked.weight = 0.25F;
    memcpy(asked.code, "ABCD", 4);
    asked.flag = 5;
    asked.delta = -9;
    asked.number = 12;
    asked.sizes[2] = 33;
    asked.host = "a name too long to lie inside the string";
    asked.verb = std::string_view("GET /index", 3);
    asked.owned.reset(new command{"owned", 3});
    sink = (long)scale(2.5);
    sink = (long)kinds(-4, 1.5F, PUT, UINT64_MAX);
    sink = serve(&asked, "SELECT 1", -70000000);
    sink = by_value({1, -2, 3.5}, {{0, 0, 0, 44, 0}}, "short", 5, 6, 7, -8).words[3];
    char *pages =
        (char *)mmap(nullptr, 16384, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(pages, 'x', 16384);
    pages[12287] = '\0';
    mprotect(pages + 4096, 4096, PROT_NONE);
    mprotect(pages + 12288, 4096, PROT_NONE);
    careless(nullptr, (request *)0x7000deadbeef0, pages + 4090, pages + 12285);
    synth player{300};
    player.render(asked);
    return 0;
}
