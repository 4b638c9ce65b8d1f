// Adds a finished call to the totals of its size.

#include <stdlib.h>

// Four for each octave, and below 256.
static int size_index(uint64_t amount) {
  if (amount < 4)
    return amount;
  int octave = 63 - __builtin_clzll(amount);
  return 4 * octave + (amount >> (octave - 2) & 3);
}

// It moves to the front, as the next call is likely to be alike.
static Size *find_size(Region *region, int index, int team) {
  Size **link = &region->sizes;
  while (*link && ((*link)->index != index || (*link)->team != team))
    link = &(*link)->next;
  Size *size = *link;
  if (size)
    *link = size->next;
  else if (!(size = calloc(1, sizeof *size + team * sizeof *size->thread_ns)))
    return NULL;
  size->index = index;
  size->team = team;
  size->next = region->sizes;
  return region->sizes = size;
}

static void add_probes(Size *size, const Region *region) {
  uint64_t faults = 0;
  for (const Lane *lane = region->lanes; lane < region->lanes + size->team; lane++) {
    faults += lane->faults;
    for (int event = 0; event < COUNTERS; event++)
      if (lane->counted >> event & 1) {
        size->counts[event] += lane->counts[event];
        size->counted_ns[event] += lane->busy_ns;
      }
  }
  if (region->calls == 1) {
    size->first_faults = faults;
  } else {
    size->later_faults += faults;
    size->later_probes++;
  }
}

static void add_lanes(Size *size, Times *times, const Lane *lanes) {
  // Tasks run where no lane sees them: at barriers, and after the region's code has returned.
  for (int thread = 0; thread < size->team; thread++)
    if (lanes[thread].has_tasks)
      return;
  int is_usual = times == &size->ordinary || !size->ordinary.calls;
  uint64_t slowest_ns = 0, running_ns = 0;
  for (int thread = 0; thread < size->team; thread++) {
    times->busy_ns += lanes[thread].busy_ns;
    size->thread_ns[thread] += is_usual ? lanes[thread].busy_ns : 0;
    slowest_ns = larger(slowest_ns, lanes[thread].busy_ns);
    running_ns += lanes[thread].running_ns;
  }
  times->watched_calls++;
  times->slowest_ns += slowest_ns;
  size->longest_busy_ns = larger(size->longest_busy_ns, running_ns);
}

// The caller holds the lock.
static void add_call(const Call *call, uint64_t end, uint64_t footprint) {
  Region *region = call->region;
  int has_lanes = call->owns_lanes && call->overlaps == region->overlaps &&
                  region->lanes->call == region->calls;
  const Lane first = has_lanes ? *region->lanes : (Lane){0};
  // Creating the threads is no part of any region.
  uint64_t start = call->is_first_fork && has_lanes ? first.start : call->start;
  uint64_t ns = larger(beyond(end - start, first.probing_ns), 1);
  uint64_t trips = region->has_work ? call->trips : first.trips;
  Size *size = find_size(region, size_index(region->has_work ? call->work : trips), first.team);
  if (!size)
    return;
  int is_disturbed = call->has_footprint || (call->owns_lanes && region->calls == 1);
  Times *times = is_disturbed ? &size->disturbed : &size->ordinary;
  if (!is_disturbed && !times->calls)
    memset(size->thread_ns, 0, size->team * sizeof *size->thread_ns);
  process.calls++;
  times->calls++;
  times->ns += ns;
  size->work += call->work;
  size->trips += trips;
  size->barriers += first.barriers;
  size->longest_ns = larger(size->longest_ns, ns);
  size->footprint = larger(size->footprint, footprint);
  region->has_footprint |= footprint > 0;
  region->widest_team = larger(region->widest_team, first.team);
  if (!has_lanes || first.team > region->lane_count)
    return;
  add_lanes(size, times, region->lanes);
  if (region->is_probed)
    add_probes(size, region);
}
