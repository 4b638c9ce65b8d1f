// A thread's page faults, and its hardware counters where the kernel allows them.

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

// In the order of their columns. The first leads the group.
static const struct {
  uint32_t type;
  uint64_t config;
} EVENTS[COUNTERS] = {
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    {PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_NODE | PERF_COUNT_HW_CACHE_OP_READ << 8 |
                             PERF_COUNT_HW_CACHE_RESULT_MISS << 16},
};

static uint64_t read_faults(int whose) {
  struct rusage usage;
  return getrusage(whose, &usage) ? 0 : usage.ru_minflt + usage.ru_majflt;
}

// A large team could use up the program's descriptors, so it takes only from the first quarter.
static int open_event(int event, int leader) {
  struct perf_event_attr wanted = {
      .size = sizeof wanted,
      .type = EVENTS[event].type,
      .config = EVENTS[event].config,
      .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
      .exclude_kernel = 1,
      .exclude_hv = 1,
  };
  int file = syscall(SYS_perf_event_open, &wanted, 0L, -1L, (long)leader, PERF_FLAG_FD_CLOEXEC);
  struct rlimit limit;
  if (file < 0 || (!getrlimit(RLIMIT_NOFILE, &limit) && (rlim_t)file < limit.rlim_cur / 4))
    return file;
  close(file);
  return -1;
}

static void open_counters(void) {
  self.counting_process = process.id;
  self.counted = 0;
  self.leader = process.lacks_counters ? -1 : open_event(0, -1);
  if (self.leader < 0 || ioctl(self.leader, PERF_EVENT_IOC_ID, &self.leader_id)) {
    process.lacks_counters = 1;
    return;
  }
  self.counted = 1;
  for (int event = 1; event < COUNTERS; event++)
    self.counted |= (open_event(event, self.leader) >= 0) << event;
}

// Gives a bit for each count that is good.
static int read_counters(uint64_t counts[COUNTERS]) {
  // Those that a child inherits count its parent.
  if (self.counting_process != process.id)
    open_counters();
  // The program may have closed the descriptor, and opened a file of its own in its place.
  uint64_t id;
  if (!self.counted || ioctl(self.leader, PERF_EVENT_IOC_ID, &id) || id != self.leader_id)
    return self.counted = 0;
  struct {
    uint64_t count, enabled_ns, running_ns, values[COUNTERS];
  } group = {0};
  // A group that takes turns with another has missed some events.
  if (read(self.leader, &group, sizeof group) <= 0 || group.running_ns < group.enabled_ns / 10 * 9)
    return 0;
  for (int event = 0, place = 0; event < COUNTERS; event++)
    counts[event] = self.counted >> event & 1 ? group.values[place++] : 0;
  return self.counted;
}
