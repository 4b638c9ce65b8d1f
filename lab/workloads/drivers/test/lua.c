// Runs a Lua script with a number as its argument: lua SCRIPT ROUNDS

#include "lauxlib.h"
#include "lualib.h"
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **arguments) {
    if (count != 3)
        return 2;
    lua_State *lua = luaL_newstate();
    luaL_openlibs(lua);
    int status = luaL_loadfile(lua, arguments[1]);
    if (status == LUA_OK) {
        lua_pushinteger(lua, atoi(arguments[2]));
        status = lua_pcall(lua, 1, 0, 0);
    }
    if (status != LUA_OK)
        fprintf(stderr, "%s\n", lua_tostring(lua, -1));
    lua_close(lua);
    return status;
}
