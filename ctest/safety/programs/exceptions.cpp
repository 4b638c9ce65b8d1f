// Exceptions through cleanups, templates and virtual calls, in functions that look alike.

#include "common.h"

namespace {
struct Error {
    uint32_t code;
    virtual ~Error() { record(code); }
    explicit Error(uint32_t code) : code(code) {}
};
struct Overrun : Error {
    using Error::Error;
};
} // namespace

// Weak, so that no caller knows whether it throws.
__attribute__((weak)) void expect(size_t at, size_t count, size_t size, size_t code) {
    if (at + count > size)
        throw Overrun(code);
    if (count == 2 && at == 1)
        throw int(code);
}
__attribute__((weak)) void note(size_t value) noexcept { record(value); }
__attribute__((weak)) void consume(size_t value) { expect(value, 1, 9, 77); }

struct Lock {
    size_t id;
    ~Lock() { note(id); }
};

// Each throws first where it has nothing to clean up, and then where it has.
#define READER(name, work)                                                                         \
    void name(size_t at, size_t count, size_t size, size_t code) {                                 \
        if (size == 5)                                                                             \
            note(0);                                                                               \
        expect(at, count, size, code);                                                             \
        Lock lock{at};                                                                             \
        work;                                                                                      \
    }
READER(read_one, consume(at))
READER(read_two, consume(at); consume(at + 4))
READER(read_back, for (; at; at--) consume(at * 3))
READER(read_if_odd, if (at & 1) consume(8))
READER(read_nested, Lock inner{at + 1}; consume(at << 2))
READER(read_half, consume(at / 2); if (at > 2) consume(20))
READER(read_or_skip, try { consume(at + 7); } catch (const Overrun &) { note(1); })
READER(read_and_tell, try { consume(at * at); } catch (...) { note(2); throw; })

template <typename Item> class Stack {
    Item *items = new Item[2];
    size_t count = 0, room = 2;

  public:
    ~Stack() { delete[] items; }
    void push(Item item) {
        expect(count, 1, 6, 90);
        if (count == room) {
            Item *larger = new Item[room *= 2];
            for (size_t index = 0; index < count; index++)
                larger[index] = items[index];
            delete[] items;
            items = larger;
        }
        items[count++] = item;
    }
    Item pop() {
        expect(1, 0, count, 91);
        return items[--count];
    }
};

struct Job {
    virtual uint32_t run(uint32_t count) const = 0;
};

template <typename Item, int Step> struct Reverse : Job {
    uint32_t run(uint32_t count) const override {
        Stack<Item> stack;
        Lock lock{Step};
        for (uint32_t index = 0; index < count; index++)
            stack.push(Item(index * Step));
        uint32_t top = stack.pop();
        return top * 3 + uint32_t(stack.pop());
    }
};

struct Fragile {
    Lock first, second;
    explicit Fragile(size_t id) : first{id}, second{(consume(id), id + 1)} { consume(id + 2); }
};

template <typename Work> static void attempt(Work work) {
    uint32_t kept = opaque(11), also_kept = opaque(13);
    try {
        work();
        record(0);
    } catch (const Error &error) {
        record(error.code * kept + also_kept);
    } catch (int code) {
        record(code * also_kept - kept);
    }
}

void throw_exceptions() {
    static void (*const volatile readers[])(size_t, size_t, size_t, size_t) = {
        read_one,    read_two,  read_back,    read_if_odd,
        read_nested, read_half, read_or_skip, read_and_tell,
    };
    const Reverse<int32_t, 3> ints;
    const Reverse<uint32_t, 3> words;
    const Reverse<uint32_t, 5> fives;
    const Reverse<double, 2> reals;
    const Job *volatile jobs[] = {&ints, &words, &fives, &reals};
    for (uint32_t at = 0; at < opaque(10); at++) {
        for (size_t index = 0; index < COUNT(readers); index++)
            attempt([=] { readers[index](at, 2, 7, index); });
        for (const Job *job : jobs)
            attempt([=] { record(job->run(at)); });
        attempt([=] { Fragile fragile(at); });
    }
}
