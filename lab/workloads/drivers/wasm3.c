// wasm3 MODULE [FUNCTION ARGUMENT]...
#include "common.h"
#include "m3_env.h"
#include "wasm3.h"

int main(int argc, char **argv) {
    size_t size;
    uint8_t *bytes = (uint8_t *)read_file(argv[1], &size);
    IM3Environment environment = m3_NewEnvironment();
    IM3Runtime runtime = m3_NewRuntime(environment, 1 << 16, NULL);
    IM3Module module;
    CHECK(!m3_ParseModule(environment, &module, bytes, size));
    CHECK(!m3_LoadModule(runtime, module));
    for (int i = 2; i + 1 < argc; i += 2) {
        IM3Function function;
        CHECK(!m3_FindFunction(&function, runtime, argv[i]));
        CHECK(!m3_CallWithArgs(function, 1, (const char **)&argv[i + 1]));
        printf("%s %u\n", argv[i], *(uint32_t *)runtime->stack);
    }
    m3_FreeRuntime(runtime);
    m3_FreeEnvironment(environment);
}
