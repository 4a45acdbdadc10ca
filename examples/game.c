/* SPDX-License-Identifier: MIT */
/* A game whose logic is a Lua script. Every frame moves the same few hundred entities, so every
 * frame should cost about the same. It does not: now and then Lua's collector goes through the
 * whole world, within one frame. */
#include <lauxlib.h>
#include <lualib.h>
#include <peakprof.h>
#include <stdio.h>
#include <stdlib.h>

static const char script[] = "world = {}\n"
                             "local function spawn(count)\n"
                             "  for i = #world + 1, #world + count do\n"
                             "    world[i] = {position = {i, 0}, speed = i % 7}\n"
                             "  end\n"
                             "end\n"
                             "spawn(10000)\n"
                             "function update(frame)\n"
                             "  spawn(3)\n"
                             "  for i = 1, 200 do\n"
                             "    local entity = world[(frame * 200 + i) % #world + 1]\n"
                             "    local old = entity.position\n"
                             "    entity.position = {old[1] + entity.speed, old[2] + 1}\n"
                             "  end\n"
                             "  return #world\n"
                             "end\n";

static void run_frame(lua_State *lua, int frame)
{
    PEAKPROF_BEGIN("frame");
    lua_getglobal(lua, "update");
    lua_pushinteger(lua, frame);
    lua_call(lua, 1, 1);
    peakprof_tag_int("entities", lua_tointeger(lua, -1));
    peakprof_tag_int("heap_kb", lua_gc(lua, LUA_GCCOUNT));
    lua_pop(lua, 1);
    PEAKPROF_END("frame");
}

int main(int count, char **arguments)
{
    long frames = count > 1 ? strtol(arguments[1], NULL, 10) : 1000;
    lua_State *lua = luaL_newstate();
    if (luaL_dostring(lua, script) != LUA_OK) {
        fprintf(stderr, "%s\n", lua_tostring(lua, -1));
        return 1;
    }
    for (int frame = 0; frame < frames; frame++)
        run_frame(lua, frame);
    lua_close(lua);
    return 0;
}
