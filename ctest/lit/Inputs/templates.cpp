// Many call sites, without the cost of parsing the standard library.
void *allocate(unsigned long);
void release(void *) noexcept;
void consume(long);

template <class T> struct List {
  T *items = nullptr;
  int count = 0;
  ~List() { release(items); }
  T *begin() { return items; }
  T *end() { return items + count; }
  void grow() {
    T *larger = static_cast<T *>(allocate(sizeof(T) * (count + 1))), *next = larger;
    each([&](T item) { *next++ = item; });
    release(items);
    items = larger;
  }
  void add(T item) { grow(); *end() = item; count++; }
  template <class Action> void each(Action action) { for (T item : *this) action(item); }
};

template <class T> static void fill(int count) {
  List<T> list;
  for (int i = 0; i < count; i++) list.add(T(i));
  list.add(T(7));
  list.each([](T item) { consume(long(item)); });
}

void run(int count) { fill<char>(count); fill<int>(count); fill<long>(3); fill<double>(count); }
