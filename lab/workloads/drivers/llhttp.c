// llhttp FILE REPEATS: parses a stream of requests, which arrives in packets.
#include "common.h"
#include "llhttp.h"

static size_t total;

static int on_data(llhttp_t *parser, const char *at, size_t size) { return total += size, 0; }
static int on_end(llhttp_t *parser) { return total += llhttp_should_keep_alive(parser), 0; }

int main(int argc, char **argv) {
    size_t size;
    char *stream = read_file(argv[1], &size);
    llhttp_settings_t settings = {.on_url = on_data, .on_header_field = on_data,
                                  .on_header_value = on_data, .on_body = on_data,
                                  .on_message_complete = on_end};
    for (int repeat = 0; repeat < atoi(argv[2]); repeat++) {
        llhttp_t parser;
        llhttp_init(&parser, HTTP_REQUEST, &settings);
        for (size_t at = 0; at < size; at += 1460)
            CHECK(!llhttp_execute(&parser, stream + at, size - at < 1460 ? size - at : 1460));
        CHECK(!llhttp_finish(&parser));
    }
    printf("%zu\n", total);
}
