// Compiled to WebAssembly, as the input of the programs that read or run it.
#define EXPORT(name) __attribute__((export_name(#name))) unsigned name(unsigned n)

static unsigned state = 1, numbers[50000];
static unsigned char bytes[200000];

static unsigned next(void) { return (state = state * 1664525 + 1013904223) >> 8; }

EXPORT(fibonacci) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

EXPORT(sieve) {
    unsigned found = 0;
    for (unsigned i = 0; i < n; i++) bytes[i] = 1;
    for (unsigned i = 2; i < n; i++) {
        if (!bytes[i]) continue;
        found++;
        for (unsigned j = 2 * i; j < n; j += i) bytes[j] = 0;
    }
    return found;
}

static void quicksort(int low, int high) {
    if (low >= high) return;
    unsigned pivot = numbers[(low + high) / 2];
    int i = low, j = high;
    while (i <= j) {
        while (numbers[i] < pivot) i++;
        while (numbers[j] > pivot) j--;
        if (i > j) break;
        unsigned kept = numbers[i];
        numbers[i++] = numbers[j];
        numbers[j--] = kept;
    }
    quicksort(low, j);
    quicksort(i, high);
}

EXPORT(sort) {
    for (unsigned i = 0; i < n; i++) numbers[i] = next();
    quicksort(0, n - 1);
    return numbers[n / 2];
}

EXPORT(mandelbrot) {
    unsigned total = 0;
    for (unsigned i = 0; i < n * n; i++) {
        double a = 3.0 * (i % n) / n - 2, b = 2.0 * (i / n) / n - 1, x = 0, y = 0;
        for (int step = 0; step < 50 && x * x + y * y < 4; step++, total++) {
            double real = x * x - y * y + a;
            y = 2 * x * y + b;
            x = real;
        }
    }
    return total;
}

EXPORT(hash) {
    unsigned long long sum = 14695981039346656037u;
    for (unsigned i = 0; i < n; i++) {
        sum = (sum ^ bytes[i % sizeof bytes] ^ i) * 1099511628211u;
        sum ^= sum >> 29;
    }
    return sum;
}

EXPORT(machine) {
    unsigned a = 1, b = 2;
    while (n--) {
        switch (next() % 6) {
        case 0: a += b; break;
        case 1: b ^= a << 3; break;
        case 2: numbers[a % 1000] = b; break;
        case 3: a -= numbers[b % 1000]; break;
        case 4: b = a > b ? a / 3 : b | 1; break;
        default: bytes[b & 1023] += a;
        }
    }
    return a + b;
}

EXPORT(distance) {
    for (unsigned i = 0; i < 2 * n; i++) bytes[i] = next() % 4;
    for (unsigned j = 0; j <= n; j++) numbers[j] = j;
    for (unsigned i = 1; i <= n; i++) {
        unsigned diagonal = numbers[0]++;
        for (unsigned j = 1; j <= n; j++) {
            unsigned best = diagonal + (bytes[i - 1] != bytes[n + j - 1]);
            diagonal = numbers[j];
            if (diagonal + 1 < best) best = diagonal + 1;
            numbers[j] = numbers[j - 1] + 1 < best ? numbers[j - 1] + 1 : best;
        }
    }
    return numbers[n];
}

__attribute__((export_name("all"))) unsigned all(void) {
    return fibonacci(18) + sieve(10000) + sort(2000) + mandelbrot(30) + hash(9000) + machine(9000);
}
