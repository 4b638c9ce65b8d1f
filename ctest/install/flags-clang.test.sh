# The flags raise no warning and keep their effect, whatever else is on the command line.
source "$(dirname "$0")/user.sh"

export ASAN_OPTIONS=detect_leaks=0
cp examples/words/{words.c,words.h,separators.S} .
cat >main.c <<'END'
#include "words.h"
// With no branch and no pointer, it is left to the model under any flags.
static unsigned mixed(unsigned one, unsigned other) { return one * 9 ^ other; }
unsigned hash(unsigned word) { return mixed(word, 1) + mixed(2, word); }
int main(void) {
  const char *text = " One, two";
  char word[8];
  return next_word(&text, word, sizeof word) != 3 || word[0] != 'o';
}
END
compile=$(auspex flags)
link=$(auspex flags --link)
same "$(wc -l <<<"$link")" 1
cc() { clang -Oz -Wall -Werror "$@" 2>said.txt && [[ ! -s said.txt ]] || fail "clang $*: $(<said.txt)"; }

for flags in "$compile" "$link"; do
    cc $flags -E separators.S -o plain.s
    clang -Werror $flags -c plain.s
    cc $flags -fsyntax-only main.c
    cc $flags -MM main.c -o main.d
    cc $flags -x c-header -c words.h -o words.pch
    rm -rf logs
    AUSPEX_LOG=logs cc $flags -x c -c - -o input.o <words.c
    acted logs
    cc $flags main.c words.c separators.S -o program
    ./program
done

for more in -save-temps -fsanitize=address,undefined --coverage "-fprofile-instr-generate -fcoverage-mapping" \
    "-flto=thin -fsanitize=address" "-flto -save-temps"; do
    rm -rf logs
    AUSPEX_LOG=logs cc $compile $more -c main.c words.c separators.S
    AUSPEX_LOG=logs cc $link $more main.o words.o separators.o -o program
    ./program
    acted logs
done
[[ -s words.gcda && -s default.profraw ]]

# Only a path that needs quotes gets them.
for store in "it's mine, \$all" "größe"; do
    rm -rf logs
    flags=$(auspex flags --link --store "$store" --set log=logs)
    eval "cc -flto=thin $flags main.c words.c separators.S -o program"
    acted logs
done
cc $flags -c main.c

# A ThinLTO cache hits for the same settings, and only for those.
cc -flto=thin -c main.c words.c
entries() {
    cc -flto=thin $(auspex flags --link "$@") -Wl,--thinlto-cache-dir=thin main.o words.o separators.S -o program
    find thin -name 'llvmcache-*' | wc -l
}
same "$(entries) $(entries) $(entries --set policies=none)" "2 2 4"
