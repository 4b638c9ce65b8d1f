// The same random numbers on every machine.

static inline unsigned roll(unsigned sides) {
    static unsigned long long state = 1;
    state = state * 6364136223846793005ull + 1442695040888963407ull;
    return (unsigned)(state >> 33) % sides;
}
