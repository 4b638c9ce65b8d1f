// Writes the table that policy/src/timings/recording.rs reads. Each process has a file of its own,
// so none waits for another. Nothing here allocates, as a signal's handler may call `_exit`.

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char HEADER[] =
    "version,program,region,code,threads,calls,total_ns,ns,longest_ns,work,trips,barriers,"
    "busy_ns,longest_busy_ns,slowest_ns,thread_ns,footprint,first_faults,later_faults,"
    "parallel_fault_percent,cycles,instructions,cache_misses,remote_reads\n";

// The status that training/src/sweep/unfinished.rs knows.
enum { SWEEP_CANNOT_WRITE = 122 };

typedef struct {
  int file, error;
  size_t length;
  char buffer[2048];
  char staged[PATH_BYTES + 64];
} Output;

static void make_folders(char *path) {
  for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = 0;
    mkdir(path, 0777);
  }
}

static void open_output(Output *out, const char *path) {
  snprintf(out->staged, sizeof out->staged, "%s.%d.%llx.new", path, (int)getpid(), (unsigned long long)now());
  make_folders(out->staged);
  out->file = open(out->staged, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  out->error = out->file < 0 ? errno : 0;
  out->length = 0;
}

static void write_all(Output *out, const char *bytes, size_t length) {
  while (length && !out->error) {
    ssize_t written = write(out->file, bytes, length);
    if (written < 0 && errno != EINTR)
      out->error = errno;
    if (written > 0)
      bytes += written, length -= written;
  }
}

// The file appears whole or not at all. Only in a sweep is a failure a reason to stop.
static void close_output(Output *out, const char *path) {
  write_all(out, out->buffer, out->length);
  if (out->file >= 0 && close(out->file) && !out->error)
    out->error = errno;
  if (!out->error && rename(out->staged, path))
    out->error = errno;
  if (out->error && out->file >= 0)
    unlink(out->staged);
  if (out->error && !process.has_warned++)
    dprintf(STDERR_FILENO, "auspex: cannot write '%s': %s\n", path, strerror(out->error));
  if (out->error && secure_getenv("AUSPEX_SWEEP_IR"))
    _exit(SWEEP_CANNOT_WRITE);
}

static void put(Output *out, char letter) {
  out->buffer[out->length++] = letter;
  if (out->length == sizeof out->buffer) {
    write_all(out, out->buffer, out->length);
    out->length = 0;
  }
}

static void put_digits(Output *out, uint64_t number) {
  if (number >= 10)
    put_digits(out, number / 10);
  put(out, '0' + number % 10);
}

static void put_text(Output *out, const char *text, size_t length) {
  put(out, ',');
  put(out, '"');
  for (; length--; put(out, *text++))
    if (*text == '"')
      put(out, '"');
  put(out, '"');
}

// An empty cell where there is nothing to take the mean of.
__attribute__((noinline)) static void put_mean(Output *out, uint64_t sum, uint64_t count) {
  put(out, ',');
  if (count)
    put_digits(out, (sum + count / 2) / count);
}

// `amount * times / over`, where the product may not fit.
static uint64_t scaled(uint64_t amount, uint64_t times, uint64_t over) {
  uint64_t product;
  while (__builtin_mul_overflow(amount, times, &product))
    *(amount > times ? &amount : &times) >>= 1, over >>= 1;
  return product / larger(over, 1);
}

static uint64_t later_faults(const Size *size) {
  return scaled(size->later_faults, size->ordinary.calls + size->disturbed.calls, size->later_probes);
}

// Where it is low, one thread has touched most pages first.
static uint64_t parallel_fault_percent(void) {
  uint64_t in_teams = 0;
  for (const Region *region = process.regions; region; region = region->next)
    for (const Size *size = region->sizes; size; size = size->next)
      in_teams += size->team > 1 ? size->first_faults + later_faults(size) : 0;
  return smaller(scaled(100, in_teams, read_faults(RUSAGE_SELF)), 100);
}

static void put_row(Output *out, const Region *region, const Size *size, uint64_t fault_percent) {
  const Times *usual = size->ordinary.calls ? &size->ordinary : &size->disturbed;
  uint64_t calls = size->ordinary.calls + size->disturbed.calls;
  uint64_t watched = size->ordinary.watched_calls + size->disturbed.watched_calls;
  uint64_t busy_ns = size->ordinary.busy_ns + size->disturbed.busy_ns;
  const char *label = region->label, *end = label + strlen(label);
  const char *mark = region->has_work && strchr(label, '@') ? strrchr(label, '@') : end;
  const char *code = mark + (mark < end);

  put(out, '1');
  put_text(out, program_invocation_short_name, strlen(program_invocation_short_name));
  put_text(out, label, mark - label);
  put_text(out, code, end - code);
  put_mean(out, size->team, size->team > 0);
  put_mean(out, calls, 1);
  put_mean(out, size->ordinary.ns + size->disturbed.ns, 1);
  put_mean(out, usual->ns, usual->calls);
  put_mean(out, size->longest_ns, 1);
  put_mean(out, size->work, region->has_work ? calls : 0);
  put_mean(out, size->trips, size->team || region->has_work ? calls : 0);
  put_mean(out, size->barriers, size->team ? calls : 0);
  put_mean(out, usual->busy_ns, usual->watched_calls);
  put_mean(out, size->longest_busy_ns, watched == calls);
  put_mean(out, usual->slowest_ns, usual->watched_calls);
  put(out, ',');
  for (int thread = 0; usual->watched_calls && thread < size->team; thread++) {
    if (thread)
      put(out, ' ');
    put_digits(out, size->thread_ns[thread] / usual->watched_calls);
  }
  put_mean(out, size->footprint, size->footprint > 0);
  put_mean(out, size->first_faults, size->team > 0);
  put_mean(out, later_faults(size), size->later_probes > 0);
  put_mean(out, fault_percent, 1);
  for (int event = 0; event < COUNTERS; event++) {
    uint64_t counted_ns = size->counted_ns[event];
    put_mean(out, scaled(size->counts[event], busy_ns, counted_ns), counted_ns ? watched : 0);
  }
  put(out, '\n');
}

// Ranks on several hosts may share the folder, and a later run may get the same number.
static void name_file(void) {
  char host[64] = {0};
  gethostname(host, sizeof host - 1);
  snprintf(process.file, sizeof process.file, "%s/%.64s.%s.%d.%llx.profile.csv", process.folder,
           program_invocation_short_name, host, (int)process.id,
           (unsigned long long)read_clock(CLOCK_REALTIME));
}

// The caller holds the lock.
static void save(void) {
  if (!process.calls)
    return;
  if (!*process.file)
    name_file();
  Output out;
  open_output(&out, process.file);
  write_all(&out, HEADER, sizeof HEADER - 1);
  uint64_t fault_percent = parallel_fault_percent();
  for (const Region *region = process.regions; region; region = region->next)
    for (const Size *size = region->sizes; size; size = size->next)
      put_row(&out, region, size, fault_percent);
  close_output(&out, process.file);
}
