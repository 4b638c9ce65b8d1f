// Finds every match of each pattern in standard input, and prints counts: re2 ROUNDS PATTERN...

#include "re2/re2.h"
#include <cstdio>
#include <cstdlib>

int main(int count, char **arguments) {
    static char input[1 << 24];
    re2::StringPiece text(input, fread(input, 1, sizeof input, stdin));
    for (int index = 2; index < count; index++)
        for (int rounds = atoi(arguments[1]); rounds; rounds--) {
            RE2 pattern(arguments[index]);
            re2::StringPiece groups[8];
            int wanted = pattern.NumberOfCapturingGroups() + 1;
            if (!pattern.ok() || wanted > 8)
                return 1;
            size_t at = 0, matches = 0, bytes = 0;
            while (at < text.size() &&
                   pattern.Match(text, at, text.size(), RE2::UNANCHORED, groups, wanted)) {
                at = groups[0].end() - input + groups[0].empty();
                matches++;
                bytes += groups[wanted - 1].size();
            }
            printf("%zu %zu\n", matches, bytes);
        }
}
