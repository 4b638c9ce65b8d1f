//! Run times on an imagined machine of two nodes, from a region's features and a drawn input.
//!
//! Its constants are round figures for a two-socket server. None is fitted to a measurement.

use super::dataset::Case;
use super::space;
use auspex_policy::numa::region::{EIGHTHS, octaves};
use auspex_policy::numa::timings::Row;
use auspex_policy::numa::{Config, Mapping, Pages, Region};
use auspex_policy::openmp::WHOLE;
use auspex_policy::random::Random;
use auspex_policy::timings::recording::Measures;
use std::collections::BTreeSet;

pub const DEFAULT: Config = Config::plain(32, 2);
const CORES_PER_NODE: f64 = 16.0;
const INPUTS: usize = 6;
const NOISE: f64 = 0.02;

const NS_PER_WORK: f64 = 0.1;
const CORE_CACHE: f64 = 1e6;
const NODE_CACHE: f64 = 22e6;
const LINE: f64 = 64.0;
// Bytes a nanosecond.
const CORE_BANDWIDTH: f64 = 10.0;
const NODE_BANDWIDTH: f64 = 90.0;
const LINK_BANDWIDTH: f64 = 60.0;
// Nanoseconds. A thread overlaps a few misses.
const LOCAL_MISS: f64 = 90.0 / 4.0;
const REMOTE_MISS: f64 = 150.0 / 4.0;
const BARRIER: f64 = 600.0;
const BARRIER_PER_THREAD: f64 = 40.0;
const BARRIER_ACROSS_NODES: f64 = 1000.0;
/// Nanoseconds to pass a contended line to the next core, within a node and between two.
const LOCAL_HANDOVER: f64 = 40.0;
const REMOTE_HANDOVER: f64 = 130.0;
/// The calls after which the kernel has moved half of the pages that it will move.
const SETTLING_CALLS: f64 = 8.0;
const CYCLES_PER_NS: f64 = 2.5;
const INSTRUCTIONS_PER_WORK: f64 = 0.5;
/// The bytes of code and stacks that a recorder counts in any footprint.
const FOOTPRINT_FLOOR: f64 = 5e5;

pub fn configs() -> BTreeSet<Config> {
    space::all(DEFAULT, true, true)
}

/// What the IR does not tell about one run.
struct Input {
    work: f64,
    trips: f64,
    barriers: f64,
    calls: f64,
    /// The lines that each thread takes in turn between two barriers, such as sums, counters and
    /// the ends of its block.
    contended_lines: f64,
    /// How often each byte is touched.
    reuse: f64,
    /// The share of its data that another thread wrote last.
    exchanged: f64,
    /// The share of its pages that one thread touched first.
    on_one_node: f64,
    /// What a second thread adds to a core's speed. It can cost more in cache than it adds.
    hyperthread_gain: f64,
}

/// The kernels stand alone, so each input also draws the loops and barriers of a program around one.
pub fn cases(program: &str, forms: &[Region], random: &mut Random) -> Vec<Case> {
    let configs = configs();
    let case = |_| {
        let loops_around = random.below(4);
        let barriers = if random.below(5) == 0 { 1 << random.below(10) } else { 0 };
        let mut forms = forms.to_vec();
        for features in forms.iter_mut().map(|form| &mut form.features) {
            features[auspex_policy::numa::SCHEMA.index_of("loops_around")] += loops_around as i32;
            features[auspex_policy::numa::SCHEMA.index_of("work_between_barriers")] -=
                octaves(barriers.into());
        }
        let input = Input::draw(&forms[0], random);
        let noisy = |&config: &Config| {
            let noise = libm::exp(NOISE * f64::from(random.normal()));
            (config, noise * run(&forms[0], &input, config).ns)
        };
        let (times, region) = (configs.iter().map(noisy).collect(), forms[0].name.clone());
        let (calls, seen) = (input.calls, observe(&forms[0], &input, random));
        let row = Row { program: program.into(), region, calls, times, seen, ..Row::default() };
        Case::new(&row, forms, DEFAULT)
    };
    (0..INPUTS).filter_map(case).collect()
}

fn share(region: &Region, name: &str) -> f64 {
    region.feature(name) / f64::from(WHOLE)
}

impl Input {
    fn draw(region: &Region, random: &mut Random) -> Input {
        let mut around =
            |octaves: f64, spread: f64| libm::exp2(octaves + spread * f64::from(random.normal()));
        let in_octaves = |name| region.feature(name) / EIGHTHS;
        let (estimate, depth) = (in_octaves("work"), in_octaves("depth").max(1.0));
        // Heavy iterations make long regions, and many repeats short ones.
        let work = around(17.0 + estimate / 2.0 - 1.5 * region.feature("loops_around"), 3.5);
        let stalls = ["floats", "slow_operations", "conditional", "indirect_accesses"];
        let stalls: f64 = stalls.into_iter().map(|name| share(region, name)).sum();
        let is_irregular = share(region, "indirect_accesses") + share(region, "strided_accesses");
        Input {
            work,
            trips: around((libm::log2(work) - 4.0) / depth, 1.0).max(16.0),
            barriers: (region.estimated_barriers() * around(0.0, 2.0)).round(),
            calls: around(3.0 * region.feature("loops_around"), 2.0).ceil(),
            contended_lines: around(2.0, 1.5),
            reuse: 1.0 + around(6.0 * share(region, "shared_accesses") + depth - 1.0, 1.5),
            exchanged: (around(-4.0, 2.0) * (1.0 + 4.0 * is_irregular)).min(1.0),
            hyperthread_gain: (around(0.0, 0.5) * (0.1 + 0.4 * stalls.min(1.0))
                - around(-3.0, 1.5))
            .clamp(-0.5, 0.8),
            on_one_node: f64::from(random.uniform() < 0.5),
        }
    }
}

/// The share of misses that no prefetcher hides, and the lines fetched for each that is used.
fn prefetching(region: &Region, mask: u8) -> (f64, f64) {
    let [streamer, adjacent, next_line, stride] =
        [0, 1, 2, 3].map(|bit| f64::from(!mask >> bit & 1));
    let (unit, strided) = (share(region, "unit_accesses"), share(region, "strided_accesses"));
    let scattered = share(region, "indirect_accesses") + share(region, "irregular_accesses");
    let in_streams = (1.0 - 0.8 * streamer) * (1.0 - 0.2 * adjacent) * (1.0 - 0.3 * next_line);
    let in_strides = (1.0 - 0.3 * streamer) * (1.0 - 0.4 * stride);
    let wasted = (scattered + strided / 2.0) * (0.2 * streamer + 0.4 * adjacent + 0.1 * next_line);
    (unit * in_streams + strided * in_strides + scattered, 1.0 + wasted)
}

/// The share of accesses that go to the other node, and how many nodes' memory serves them.
fn placement(region: &Region, input: &Input, config: Config) -> (f64, f64) {
    let common = (share(region, "shared_accesses") + share(region, "indirect_accesses")).min(1.0);
    let misplaced = match config.pages {
        Pages::Balanced if config.page_nodes > 1 => return (0.5, 2.0),
        _ if config.nodes == 1 => return (0.0, 1.0),
        // In time, the kernel moves most pages to their users.
        Pages::Local => (0.3 + 0.7 / (1.0 + input.calls / SETTLING_CALLS)) * input.on_one_node,
        _ => input.on_one_node,
    };
    (0.5 * misplaced.max(common), 2.0 / (1.0 + misplaced.max(common * input.on_one_node)))
}

/// One call.
struct Run {
    ns: f64,
    /// Of its slowest thread, and how many times the mean that is.
    busy_ns: f64,
    unevenness: f64,
    footprint: f64,
    misses: f64,
    remote_misses: f64,
}

/// What a recorder would see of the default's run, with the errors of its measurements.
fn observe(region: &Region, input: &Input, random: &mut Random) -> Measures {
    let run = run(region, input, DEFAULT);
    let busy_ns = run.busy_ns / run.unevenness * f64::from(DEFAULT.threads);
    let mut about =
        |value: f64, octaves: f64| Some(value * libm::exp2(octaves * f64::from(random.normal())));
    Measures {
        trips: Some(input.trips),
        barriers: Some(input.barriers),
        busy_ns: about(busy_ns, 0.1),
        slowest_ns: about(run.busy_ns, 0.1),
        footprint: about(run.footprint + FOOTPRINT_FLOOR, 0.5),
        parallel_fault_percent: about(80.0 - 70.0 * input.on_one_node, 0.5),
        cycles: about(CYCLES_PER_NS * busy_ns, 0.3),
        instructions: about(INSTRUCTIONS_PER_WORK * input.work, 0.5),
        cache_misses: about(run.misses, 0.5),
        remote_reads: about(run.remote_misses, 0.5),
        ..Measures::default()
    }
}

fn run(region: &Region, input: &Input, config: Config) -> Run {
    let (threads, nodes) = (f64::from(config.threads), f64::from(config.nodes));
    let cores =
        if config.hyperthreads { threads / 2.0 } else { threads.min(CORES_PER_NODE * nodes) };
    let speed = cores + (threads - cores) * input.hyperthread_gain;
    let unevenness = (input.trips / threads).ceil() * threads / input.trips;
    let compute = NS_PER_WORK * input.work / speed * unevenness;

    let footprint = input.work * region.amount("bytes") / f64::from(WHOLE) / input.reuse;
    let cache = CORE_CACHE * cores + NODE_CACHE * nodes;
    let missed = footprint * footprint / (footprint + cache);
    let (exposed, fetched) = prefetching(region, config.prefetchers);
    let (remote, banks) = placement(region, input, config);
    let neighbours_apart = if config.mapping == Mapping::Scatter { 1.0 } else { 0.4 };
    let crossing = (nodes - 1.0) * neighbours_apart * input.exchanged * (footprint - missed);
    let stream = (missed / (CORE_BANDWIDTH * cores).min(NODE_BANDWIDTH * banks))
        .max((missed * remote + crossing) / LINK_BANDWIDTH);
    let waits =
        missed * (LOCAL_MISS + remote * (REMOTE_MISS - LOCAL_MISS)) + crossing * REMOTE_MISS;
    let busy = libm::hypot(compute + exposed * waits / LINE / threads, fetched * stream);

    let contended = NS_PER_WORK * input.work * share(region, "locks") * nodes / threads.sqrt();
    let barrier = BARRIER + BARRIER_PER_THREAD * threads + BARRIER_ACROSS_NODES * (nodes - 1.0);
    let handover = LOCAL_HANDOVER + (1.0 - 1.0 / nodes) * (REMOTE_HANDOVER - LOCAL_HANDOVER);
    let handovers = (1.0 + input.barriers) * input.contended_lines * threads * handover;
    Run {
        ns: busy + contended + handovers + (1.0 + input.barriers) * barrier,
        busy_ns: busy + contended + handovers / 2.0,
        unevenness,
        footprint,
        misses: (missed + crossing) / LINE,
        remote_misses: (missed * remote + crossing) / LINE,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use auspex_policy::numa::{Features, probes};

    /// Of one node, of hyperthreads and of interleaving, over first touch by one thread.
    fn speedups(work: f64, features: Features) -> [f64; 3] {
        let (name, graph) = (String::new(), Default::default());
        let (symbol, place, features) = (name.clone(), name.clone(), features.to_vec());
        let region = Region { name, symbol, place, graph, features };
        let input = Input {
            work,
            trips: 1e6,
            barriers: 1.0,
            calls: 100.0,
            contended_lines: 1.0,
            reuse: 1.0,
            exchanged: 0.0,
            on_one_node: 1.0,
            hyperthread_gain: 0.3,
        };
        let first_touch = run(&region, &input, Config { pages: Pages::FirstTouch, ..DEFAULT }).ns;
        probes(DEFAULT).map(|probe| first_touch / run(&region, &input, probe).ns)
    }

    #[test]
    fn each_kind_of_region_wants_its_own_configuration() {
        let [one_node, hyperthreads, _] = speedups(1e4, Features::default());
        assert!(one_node > 1.5 && hyperthreads < 1.0, "a short region");
        let [one_node, hyperthreads, _] = speedups(1e10, Features::default());
        assert!(one_node < 0.6 && hyperthreads > 1.2, "arithmetic");
        let stream =
            Features { bytes: octaves(768.0), unit_accesses: WHOLE, ..Features::default() };
        assert!(speedups(1e10, stream)[2] > 1.2, "a stream");
    }
}
