//! Machines to simulate. Each range is wide enough to hold the machines in `lab/`.

use auspex_policy::machine::Machine;
use auspex_policy::random::Random;

const CORES: [u32; 16] = [1, 2, 2, 3, 4, 4, 6, 8, 8, 12, 16, 24, 32, 48, 64, 128];
/// Where a program that was compiled for the generic machine runs.
const GENERIC_CORES: [u32; 8] = [4, 4, 8, 8, 16, 16, 32, 64];
/// The share of draws that are the measured machine, which is so simulated at unmeasured sizes.
const MEASURED_SHARE: f32 = 0.15;

/// Evenly on a logarithmic scale.
fn between(low: f64, high: f64, random: &mut Random) -> f64 {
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
    machine
}

pub fn behind_generic(random: &mut Random) -> Machine {
    let pair_fork_ns = Machine::generic().pair_fork_ns * between(0.5, 2.5, random);
    drawn(GENERIC_CORES[random.below(GENERIC_CORES.len())], pair_fork_ns, random)
}

pub fn drawn(cores: u32, pair_fork_ns: f64, random: &mut Random) -> Machine {
    let mut machine = Machine::generic();
    let doublings = libm::log2(f64::from(cores.max(2)) / 2.0);
    machine.name = "simulated".into();
    machine.cores = cores;
    machine.numa_nodes = if cores >= 32 { 1 << random.below(3) } else { 1 };
    machine.l2_bytes = between(256e3, 2e6, random) as u64;
    machine.l3_bytes = between(8e6, 300e6, random) as u64;
    machine.pair_fork_ns = pair_fork_ns;
    machine.fork_ns = pair_fork_ns * (1.0 + between(0.15, 0.8, random) * doublings);
    machine.resize_ns = machine.fork_ns * between(0.1, 4.0, random);
    machine.dispatch_start_ns = machine.fork_ns * between(0.1, 1.5, random);
    machine.dispatch_ns = between(20.0, 1200.0, random);
    machine.core_bandwidth = between(6.0, 25.0, random);
    machine.bandwidth = machine.core_bandwidth * libm::pow(cores.into(), between(0.5, 1.0, random));
    machine
}
