// The bytes in the pages that a call touches: the kernel clears each page's mark of use before the
// call, and counts the marks after it. That walks all of the process's pages, so it is done rarely.

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// Gives whether the kernel told.
static int read_referenced(uint64_t *bytes) {
  char text[2048];
  int file = open("/proc/self/smaps_rollup", O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return 0;
  ssize_t length = read(file, text, sizeof text - 1);
  close(file);
  text[length > 0 ? length : 0] = 0;
  const char *next = strstr(text, "\nReferenced:");
  if (!next)
    return 0;
  *bytes = 0;
  for (next++; *next && *next != '\n'; next++)
    if (*next >= '0' && *next <= '9')
      *bytes = *bytes * 10 + (uint64_t)(*next - '0') * 1024;
  return 1;
}

// A core marks no page that is still in its TLB. Unmapping this many pages empties every core's.
static void flush_translations(void) {
  enum { BYTES = 64 * 4096 };
  void *pages = mmap(0, BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (pages != MAP_FAILED)
    munmap(pages, BYTES);
}

static int clear_referenced(void) {
  int file = open("/proc/self/clear_refs", O_WRONLY | O_CLOEXEC);
  if (file < 0)
    return 0;
  int is_cleared = write(file, "1", 1) == 1;
  close(file);
  flush_translations();
  return is_cleared;
}

// It may take a fiftieth of the run, or a tenth for regions that have no footprint yet.
static int can_afford_footprint(const Region *region, uint64_t time) {
  uint64_t budget = 20 * MILLISECOND + (time - process.start) / (region->has_footprint ? 50 : 10);
  return !process.cannot_measure_footprints && process.footprint_ns < budget;
}

static void start_footprint(Call *call) {
  if (atomic_exchange(&process.is_measuring_footprint, 1))
    return;
  uint64_t start = processor_time();
  call->has_footprint = clear_referenced() && read_referenced(&call->referenced);
  process.cannot_measure_footprints = !call->has_footprint;
  process.footprint_ns += processor_time() - start;
  process.is_measuring_footprint = call->has_footprint;
}

static uint64_t finish_footprint(const Call *call) {
  uint64_t start = processor_time(), referenced = 0;
  read_referenced(&referenced);
  process.footprint_ns += processor_time() - start;
  process.is_measuring_footprint = 0;
  return larger(beyond(referenced, call->referenced), 1);
}
