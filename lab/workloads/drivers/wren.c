// wren SCRIPT
#include "common.h"
#include "wren.h"

static void print(WrenVM *vm, const char *text) { fputs(text, stdout); }

static void report(WrenVM *vm, WrenErrorType type, const char *module, int line, const char *text) {
    fprintf(stderr, "line %d: %s\n", line, text);
}

int main(int argc, char **argv) {
    WrenConfiguration configuration;
    wrenInitConfiguration(&configuration);
    configuration.writeFn = print;
    configuration.errorFn = report;
    configuration.initialHeapSize = 1 << 20;
    WrenVM *vm = wrenNewVM(&configuration);
    CHECK(wrenInterpret(vm, "main", read_file(argv[1], NULL)) == WREN_RESULT_SUCCESS);
    wrenFreeVM(vm);
}
