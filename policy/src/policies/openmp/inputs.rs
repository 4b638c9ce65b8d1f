//! What the model is told about a region, a machine and an amount of work, and what it answers.

use super::ladder::MAX_WORK;
use super::team::{Team, streamed_bytes};
use super::{Config, Features, Profile, Region, SCHEMA, Sample, Schedule, WHOLE};
use crate::fusion::{Design, UNIT, input};
use crate::machine::Machine;
use crate::schema::compand;
use anyhow::Result;

/// The outputs are the expected [`score`] of each choice, and then a pessimistic one of each.
pub static DESIGN: Design = Design {
    schema: &SCHEMA,
    facts: 2 * Features::NAMES.len() + 2,
    fact_names,
    query: &QUERY,
    outputs: 2 * Config::CHOICES.len(),
    output_names,
};

fn fact_names() -> Vec<String> {
    let scales = Features::NAMES.iter().flat_map(|&name| [name.into(), format!("{name}:share")]);
    scales.chain(["work_is_bounded", "is_balanced"].map(String::from)).collect()
}

fn output_names() -> Vec<String> {
    let names = Config::CHOICES.map(|it| format!("{}/{}", it.schedule.name(), it.team_divisor));
    [names.clone(), names.map(|name| name + ":pessimistic")].concat()
}

const QUERY: [&str; 39] = [
    "work",
    "work_over_fork",
    "work_near_fork",
    "work_over_dispatch",
    "footprint_over_l2",
    "footprint_over_l3",
    "is_generic",
    "cores",
    "has_two_cores",
    "numa_nodes",
    "pair_fork",
    "resize",
    "dispatch_start",
    "saturating_cores",
    "work_near_waits",
    "share_over_waits",
    "waits_over_fork",
    "trips_per_core",
    "stream_over_caches",
    "memory_over_share",
    "estimate/2",
    "estimate/4",
    "estimate/8",
    "estimate/16",
    "estimate/32",
    "has_profile",
    "profile_distance",
    "profile_time_near_fork",
    "profile_time_per_work",
    "profile_trips_per_core",
    "profile_imbalance",
    "profile_serial",
    "profile_static",
    "profile_dynamic_coarse",
    "profile_dynamic_fine",
    "profile_guided",
    "profile_has_serial",
    "profile_team",
    "profile_default_near_waits",
];

/// The share of a smaller team's runs that the plain estimate charges for a change of team.
const RESIZED_SHARE: f64 = 1.0 / 64.0;

/// Log speedups below about this count linearly in a score, and larger ones ever less.
const LINEAR_RANGE: f64 = 0.125;

/// A speedup as the model sees it. A serial copy can win 80 times and a schedule 3%, and one set of
/// weights has to resolve both.
pub fn score(speedup: f64) -> f64 {
    libm::asinh(libm::log(speedup) / LINEAR_RANGE)
}

pub fn log_speedup(score: f64) -> f64 {
    LINEAR_RANGE * libm::sinh(score)
}

/// Each feature on a logarithmic scale, which suits counts, and on a linear one, which suits shares.
pub fn facts(region: &Region) -> Result<Vec<f32>> {
    SCHEMA.check_features(&region.name, &region.features)?;
    let scales = |&value: &i32| {
        let share = f64::from(value.clamp(0, WHOLE)) / f64::from(WHOLE);
        [f64::from(compand(value)) / f64::from(2.0 * UNIT), 2.0 * share]
    };
    let flags = [region.work_is_bounded, region.is_balanced].map(f64::from);
    Ok(region.features.iter().flat_map(scales).chain(flags).map(input).collect())
}

fn octaves(ratio: f64) -> f64 {
    libm::log2(ratio.max(1e-9))
}

/// Tells ratios apart only where neither side dwarfs the other.
fn near(ratio: f64) -> f64 {
    (octaves(ratio) / 2.0).clamp(-3.0, 3.0)
}

fn estimated_ns(machine: &Machine, work: f64) -> f64 {
    work * machine.cycle_ns / 4.0
}

/// The fork and the barriers of one run.
pub(super) fn waits_ns(region: &Region, team: Team) -> f64 {
    team.fork_ns() + f64::from(region.feature("barriers").max(0)) * team.barrier_ns()
}

/// `profile` may come from any machine and any sizes.
pub fn query(
    region: &Region,
    machine: &Machine,
    profile: &Profile,
    work: f64,
) -> [f32; QUERY.len()] {
    let (work, sample) = (work.max(1.0), profile.nearest(work));
    let serial_ns = sample.map_or(estimated_ns(machine, work), |sample| {
        likely_serial_ns(region, machine, sample) * work / sample.work.max(1.0)
    });
    let profiled = sample.map(|sample| about_profile(region, machine, sample, work));
    // No loop was timed past `MAX_WORK`, so there only the inputs about teams tell sizes apart.
    let mut values = (about_machine(region, machine, work.min(MAX_WORK)).into_iter())
        .chain(about_teams(region, machine, work, serial_ns))
        .chain(profiled.unwrap_or_default());
    QUERY.map(|_| input(values.next().expect("each name has a value")))
}

/// Without a serial time, what is left of the default's after its waits, on each of its threads.
fn likely_serial_ns(region: &Region, machine: &Machine, sample: &Sample) -> f64 {
    sample.ns[Schedule::Serial as usize].unwrap_or_else(|| {
        let threads = f64::from(sample.threads);
        let busy_ns = sample.default_ns() - waits_ns(region, Team::of(machine, sample.threads));
        // Where the waits are most of the time, their noise hides the work.
        let least_ns = estimated_ns(machine, sample.work).min(sample.default_ns() * threads);
        if busy_ns > sample.default_ns() / 2.0 {
            busy_ns * threads.min(sample.trips.max(1.0))
        } else {
            least_ns
        }
    })
}

fn about_machine(region: &Region, machine: &Machine, work: f64) -> [f64; 14] {
    let (cores, estimated_ns) = (f64::from(machine.cores), estimated_ns(machine, work));
    let footprint = work * f64::from(region.feature("bytes").max(1)) / f64::from(WHOLE);
    let over_cache = |bytes: f64| (octaves(footprint / bytes.max(1.0)) / 4.0).clamp(-1.0, 1.0);
    let over_fork = |ns: f64| octaves((ns / machine.fork_ns).max(1.0 / 16.0)) / 2.0;
    [
        (octaves(work) - 16.0) / 6.0,
        octaves(estimated_ns / machine.fork_ns) / 4.0,
        near(estimated_ns / machine.fork_ns),
        near(estimated_ns / (64.0 * cores * machine.dispatch_ns.max(1.0))) / 2.0,
        over_cache(machine.l2_bytes as f64 * cores),
        over_cache(machine.l3_bytes as f64),
        f64::from(machine.is_generic()),
        (octaves(cores) - 3.0) / 2.0,
        f64::from(machine.cores <= 2),
        octaves(machine.numa_nodes.into()).min(2.0) / 2.0,
        over_fork(machine.pair_fork_ns),
        over_fork(machine.resize_ns) / 2.0,
        over_fork(machine.dispatch_start_ns) / 2.0,
        octaves(machine.bandwidth / machine.core_bandwidth / cores).clamp(-4.0, 0.0) / 2.0,
    ]
}

/// The estimates are each smaller team's score by a roofline, for the model to correct.
fn about_teams(region: &Region, machine: &Machine, work: f64, serial_ns: f64) -> [f64; 11] {
    let (all, bytes) = (Team::of(machine, machine.cores), streamed_bytes(region, work));
    let (cores, waits) = (f64::from(machine.cores), waits_ns(region, all));
    let trips = match region.feature("trips") {
        0 => work / f64::from(region.feature("iteration_work").max(1)),
        constant => constant.into(),
    };
    let ns = |team: Team| {
        let share_ns = serial_ns / f64::from(team.threads);
        let resize_ns = RESIZED_SHARE * team.resize_ns();
        waits_ns(region, team) + resize_ns + share_ns.max(team.memory_ns(bytes))
    };
    let estimate = |divisor: u32| match machine.cores / divisor {
        0 | 1 => 0.0,
        threads => score(ns(all) / ns(Team::of(machine, threads))),
    };
    [
        near(serial_ns / waits),
        near(serial_ns / cores / waits),
        (octaves(waits / machine.fork_ns) / 4.0).min(2.0),
        near(trips / cores / 4.0) / 2.0,
        near(bytes / all.cache_bytes().max(1.0)) / 2.0,
        near(1.0 + all.memory_ns(bytes) / (serial_ns / cores)),
        estimate(2),
        estimate(4),
        estimate(8),
        estimate(16),
        estimate(32),
    ]
}

fn about_profile(region: &Region, machine: &Machine, sample: &Sample, work: f64) -> [f64; 14] {
    let (cores, growth) = (f64::from(machine.cores), work / sample.work.max(1.0));
    let serial_ns = sample.serial_ns() * growth;
    let seen = |schedule| sample.speedup(schedule).map_or(0.0, score) / 2.0;
    [
        1.0,
        (octaves(growth) / 4.0).clamp(-2.0, 2.0),
        near(serial_ns / machine.fork_ns),
        near(serial_ns / estimated_ns(machine, work)),
        near(sample.trips / cores / 16.0) / 2.0,
        score(sample.imbalance(machine.cores)) / 2.0,
        seen(Schedule::Serial) / 2.0,
        seen(Schedule::Static),
        seen(Schedule::DynamicCoarse),
        seen(Schedule::DynamicFine),
        seen(Schedule::Guided),
        f64::from(sample.speedup(Schedule::Serial).is_some()),
        near(f64::from(sample.threads) / cores) / 2.0,
        near(sample.default_ns() / waits_ns(region, Team::of(machine, sample.threads))),
    ]
}
