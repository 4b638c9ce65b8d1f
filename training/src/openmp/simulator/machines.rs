//! Machines to simulate. Each range is wide enough to hold the machines in `lab/`.

use auspex_policy::machine::{Machine, TimedTeam};
use auspex_policy::random::Random;

const CORES: [u32; 20] =
    [1, 2, 2, 3, 4, 6, 8, 8, 12, 16, 24, 32, 48, 64, 64, 96, 128, 128, 192, 256];
const SERVER_CORES: u32 = 32;
/// Where a program that was compiled for the generic machine runs.
const GENERIC_CORES: [u32; 8] = [4, 4, 8, 8, 16, 16, 32, 64];
/// The share of draws that are the measured machine, which is so simulated at unmeasured sizes.
const MEASURED_SHARE: f32 = 0.15;
/// The share of machines whose file has smaller teams, and of those, whose threads are packed.
const TIMED_SHARE: f32 = 0.5;
const PACKED_SHARE: f32 = 0.35;
/// The cores of a chiplet, which has its own L3.
const CHIPLET: u32 = 8;
/// Each level of a barrier's tree that leaves a node costs as much as this many inside one.
const CROSSING: f64 = 3.0;

/// Evenly on a logarithmic scale.
pub fn between(low: f64, high: f64, random: &mut Random) -> f64 {
    low * libm::pow(high / low, random.uniform().into())
}

/// Serial times stay as measured, so the clock does too.
pub fn any(measured: &Machine, random: &mut Random) -> Machine {
    if random.uniform() < MEASURED_SHARE {
        return measured.clone();
    }
    let pair_fork_ns = between(300.0, 4000.0, random);
    let mut machine = drawn(CORES[random.below(CORES.len())], pair_fork_ns, random);
    machine.cycle_ns = measured.cycle_ns;
    if random.uniform() < TIMED_SHARE {
        let is_packed = random.uniform() < PACKED_SHARE;
        time_teams(&mut machine, is_packed, random);
    }
    machine
}

pub fn server(measured: &Machine, random: &mut Random) -> Machine {
    let mut draws = std::iter::repeat_with(|| any(measured, random));
    draws.find(|machine| machine.cores >= SERVER_CORES).expect("the draws never end")
}

pub fn behind_generic(random: &mut Random) -> Machine {
    let pair_fork_ns = Machine::generic().pair_fork_ns * between(0.5, 2.5, random);
    drawn(GENERIC_CORES[random.below(GENERIC_CORES.len())], pair_fork_ns, random)
}

/// Its threads are unbound, and its smaller teams untimed.
pub fn drawn(cores: u32, pair_fork_ns: f64, random: &mut Random) -> Machine {
    let mut machine = Machine::generic();
    let is_server = cores >= SERVER_CORES;
    machine.name = "simulated".into();
    machine.cores = cores;
    machine.numa_nodes = if is_server { [1, 1, 2, 2, 4, 8][random.below(6)] } else { 1 };
    machine.l2_bytes = between(256e3, 2e6, random) as u64;
    machine.l3_bytes = between(8e6, 300e6, random) as u64;
    if cores >= 2 * CHIPLET && random.below(3) == 0 {
        machine.l3_bytes = between(16e6, 96e6, random) as u64;
        machine.l3_count = Some((cores / CHIPLET).max(machine.numa_nodes));
    }
    machine.pair_fork_ns = pair_fork_ns;
    machine.fork_ns = pair_fork_ns * (1.0 + between(0.15, 1.5, random) * levels(&machine, cores));
    machine.resize_ns = machine.fork_ns * between(0.1, 4.0, random);
    machine.dispatch_start_ns = machine.fork_ns * between(0.1, 1.5, random);
    // A chunk costs libomp's own code, or the queue at the counter if that is longer.
    machine.dispatch_ns =
        between(20.0, 1200.0, random).max(f64::from(cores) * between(5.0, 50.0, random));
    machine.core_bandwidth = between(6.0, 25.0, random);
    let saturating =
        if is_server { between(8.0, 32.0, random) } else { between(1.5, 16.0, random) };
    // More nodes are as often one socket's channels divided as more sockets.
    let saturating = saturating * f64::from(machine.numa_nodes).sqrt();
    machine.bandwidth = machine.core_bandwidth * saturating.min(cores.into());
    machine
}

/// The doublings from a pair to so many threads that fill one node after another.
fn levels(machine: &Machine, threads: u32) -> f64 {
    let nodes = f64::from(threads * machine.numa_nodes) / f64::from(machine.cores);
    libm::log2(f64::from(threads.max(2)) / 2.0) + (CROSSING - 1.0) * libm::log2(nodes.max(1.0))
}

/// As `auspex machine` would find them. Packed threads, as under `OMP_PROC_BIND=close`, fork sooner,
/// but reach only the memory of their own nodes and chiplets.
pub fn time_teams(machine: &mut Machine, is_packed: bool, random: &mut Random) {
    let Machine { cores, pair_fork_ns, fork_ns, core_bandwidth, bandwidth, .. } = *machine;
    let domains = f64::from(machine.l3_count.unwrap_or(machine.numa_nodes));
    // Some machines lose bandwidth past saturation, and some gain to the last core.
    let crowding = 0.6 * f64::from(random.uniform()) - 0.3;
    let team = |threads: u32| {
        let share = f64::from(threads) / f64::from(cores);
        let (progress, reach) = if is_packed {
            (levels(machine, threads) / levels(machine, cores), share.max(1.0 / domains))
        } else {
            (libm::log2(f64::from(threads) / 2.0) / libm::log2(f64::from(cores) / 2.0), 1.0)
        };
        let saturated = reach * bandwidth * libm::pow(reach / share, crowding);
        TimedTeam {
            threads,
            fork_ns: pair_fork_ns + (fork_ns - pair_fork_ns) * progress,
            bandwidth: saturated.min(f64::from(threads) * core_bandwidth),
        }
    };
    let sizes = (1..=5).rev().map(|halvings| cores >> halvings);
    machine.teams = sizes.filter(|&threads| threads >= 2).map(team).collect();
}
