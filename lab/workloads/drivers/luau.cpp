// luau SCRIPT COMPILES: compiles the script that many times, and runs it once.
#include "common.h"
#include "lua.h"
#include "luacode.h"
#include "lualib.h"

int main(int argc, char **argv) {
    size_t size, length;
    char *source = read_file(argv[1], &size), *bytecode = nullptr;
    for (int i = 0; i < atoi(argv[2]); i++) {
        lua_CompileOptions options = {};
        options.optimizationLevel = 1 + i % 2;
        options.debugLevel = 1;
        free(bytecode);
        bytecode = luau_compile(source, size, &options, &length);
    }
    lua_State *state = luaL_newstate();
    luaL_openlibs(state);
    luaL_sandbox(state);
    luaL_sandboxthread(state);
    if (luau_load(state, "script", bytecode, length, 0) || lua_pcall(state, 0, 0, 0)) {
        fprintf(stderr, "%s\n", lua_tostring(state, -1));
        return 1;
    }
    lua_close(state);
}
