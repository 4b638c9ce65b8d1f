// Reads a device's settings from JSON, and refuses damaged ones.

#include "check.h"
#include "jsmn.h"

enum { TOKENS = 24 };
static jsmntok_t tokens[TOKENS];

static const char settings[] =
    "{\"name\": \"pump \\u00e9\\n\", \"pins\": [4, 17, {\"pull\": true}], \"baud\": 115200}";

static int parse(const char *text, size_t length, unsigned room) {
    jsmn_parser parser;
    jsmn_init(&parser);
    return jsmn_parse(&parser, from_outside(text), length, tokens, room);
}

static const jsmntok_t *value_of(const char *key, int count) {
    for (const jsmntok_t *it = tokens; it < tokens + count - 1; it++)
        if (it->type == JSMN_STRING && it->end - it->start == strlen(key) &&
            !memcmp(settings + it->start, key, it->end - it->start))
            return it + 1;
    _exit(1);
}

static unsigned number(const jsmntok_t *token) {
    unsigned value = 0;
    for (int at = token->start; at < token->end; at++)
        value = 10 * value + settings[at] - '0';
    return value;
}

int main(void) {
    int count = parse(settings, sizeof settings, TOKENS);
    CHECK(count == 12 && tokens[0].type == JSMN_OBJECT && tokens[0].size == 3);
    const jsmntok_t *pins = value_of("pins", count);
    CHECK(pins->type == JSMN_ARRAY && pins->size == 3 && number(pins + 2) == 17);
    CHECK(number(value_of("baud", count)) == 115200);
    CHECK(parse(settings, sizeof settings, 5) == JSMN_ERROR_NOMEM);
    CHECK(parse(settings, 30, TOKENS) == JSMN_ERROR_PART);
    CHECK(parse("[\"\\q\"]", 6, TOKENS) == JSMN_ERROR_INVAL);
    return 0;
}
