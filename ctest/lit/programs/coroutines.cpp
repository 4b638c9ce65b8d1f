// RUN: %{scratch}
// RUN: env MORE_MODELS=random2 %{any-model} %s -std=c++20
#include <coroutine>
#include <cstdio>

struct Noisy {
  int id;
  ~Noisy() { std::printf("destroyed %d\n", id); }
};

struct Numbers {
  struct promise_type {
    int current = 0;
    Numbers get_return_object() { return {Handle::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(int value) { current = value; return {}; }
    void return_void() {}
    void unhandled_exception() { std::puts("thrown"); }
  };
  using Handle = std::coroutine_handle<promise_type>;
  Handle handle;
  ~Numbers() { handle.destroy(); }
  bool next() { handle.resume(); return !handle.done(); }
  int value() const { return handle.promise().current; }
};

static int square(int x) {
  Noisy noisy{x};
  if (x > 3) throw x;
  return x * x;
}

static Numbers squares(int count) {
  Noisy noisy{-count};
  for (int i = 0; i < count; i++) co_yield square(i);
}

static Numbers doubled(int count) {
  for (Numbers inner = squares(count); inner.next();) co_yield 2 * inner.value();
}

int main(int argc, char **) {
  for (Numbers numbers = doubled(argc + 5); numbers.next();) std::printf("%d\n", numbers.value());
  Numbers abandoned = squares(2);
  abandoned.next();
}
