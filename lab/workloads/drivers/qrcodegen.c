// qrcodegen FILE: makes a code of each line.
#include "common.h"
#include "qrcodegen.h"

int main(int argc, char **argv) {
    static uint8_t code[qrcodegen_BUFFER_LEN_MAX], scratch[qrcodegen_BUFFER_LEN_MAX];
    int dark = 0, lines = 0;
    for (char *line = strtok(read_file(argv[1], NULL), "\n"); line; line = strtok(NULL, "\n")) {
        if (lines % 5 == 0) sprintf(line, "%u", next_random());
        CHECK(qrcodegen_encodeText(line, scratch, code, lines++ % 4, 1, 40,
                                   qrcodegen_Mask_AUTO, true));
        int side = qrcodegen_getSize(code);
        for (int i = 0; i < side * side; i++) dark += qrcodegen_getModule(code, i % side, i / side);
    }
    printf("%d\n", dark);
}
