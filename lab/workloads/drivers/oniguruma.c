// oniguruma FILE: finds every match of some patterns, line by line.
#include "common.h"
#include "oniguruma.h"
#include "patterns.h"

int main(int argc, char **argv) {
    const char *text = read_file(argv[1], NULL);
    OnigEncoding encoding = ONIG_ENCODING_UTF8;
    onig_initialize(&encoding, 1);
    OnigRegion *region = onig_region_new();
    for (size_t i = 0; i < COUNT(patterns); i++) {
        const UChar *pattern = (const UChar *)patterns[i];
        regex_t *regex;
        int found = 0;
        CHECK(!onig_new(&regex, pattern, pattern + strlen(patterns[i]), ONIG_OPTION_NONE, encoding,
                        ONIG_SYNTAX_DEFAULT, NULL));
        for (const UChar *line = (const UChar *)text, *end; *line; line = end + 1) {
            end = (const UChar *)strchr((const char *)line, '\n');
            const UChar *at = line;
            for (; onig_search(regex, line, end, at, end, region, ONIG_OPTION_NONE) >= 0; found++)
                at = line + region->end[0];
        }
        printf("%d\n", found);
        onig_free(regex);
    }
    onig_region_free(region, 1);
    onig_end();
}
