// http-parser FILE REPEATS: parses a stream of requests, and their URLs.
#include "common.h"
#include "http_parser.h"

static size_t total;

static int on_data(http_parser *parser, const char *at, size_t size) { return total += size, 0; }
static int on_end(http_parser *parser) { return total += http_should_keep_alive(parser), 0; }

static int on_url(http_parser *parser, const char *at, size_t size) {
    struct http_parser_url url;
    http_parser_url_init(&url);
    return http_parser_parse_url(at, size, 0, &url);
}

int main(int argc, char **argv) {
    size_t size;
    char *stream = read_file(argv[1], &size);
    http_parser_settings settings = {.on_url = on_url, .on_header_field = on_data,
                                     .on_header_value = on_data, .on_body = on_data,
                                     .on_message_complete = on_end};
    for (int repeat = 0; repeat < atoi(argv[2]); repeat++) {
        http_parser parser;
        http_parser_init(&parser, HTTP_REQUEST);
        CHECK(http_parser_execute(&parser, &settings, stream, size) == size);
    }
    printf("%zu\n", total);
}
