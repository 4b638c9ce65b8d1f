// pcre2 FILE: finds every match of some patterns, then replaces them.
#include "common.h"
#include "patterns.h"
#include "pcre2.h"

int main(int argc, char **argv) {
    size_t size;
    PCRE2_SPTR text = (PCRE2_SPTR)read_file(argv[1], &size);
    PCRE2_UCHAR *replaced = malloc(2 * size);
    for (size_t i = 0; i < COUNT(patterns); i++) {
        int error, found = 0;
        size_t at, length = 2 * size;
        uint32_t options = i % 3 ? 0 : PCRE2_UTF;
        PCRE2_SPTR pattern = (PCRE2_SPTR)patterns[i];
        pcre2_code *code = pcre2_compile(pattern, PCRE2_ZERO_TERMINATED, options, &error, &at, 0);
        CHECK(code);
        pcre2_match_data *match = pcre2_match_data_create_from_pattern(code, 0);
        for (at = 0; pcre2_match(code, text, size, at, PCRE2_NO_UTF_CHECK, match, 0) > 0; found++)
            at = pcre2_get_ovector_pointer(match)[1];
        CHECK(found == pcre2_substitute(code, text, size, 0, PCRE2_SUBSTITUTE_GLOBAL, match, 0,
                                        (PCRE2_SPTR) "<$0>", 4, replaced, &length));
        printf("%d %zu\n", found, length);
        pcre2_match_data_free(match);
        pcre2_code_free(code);
    }
}
