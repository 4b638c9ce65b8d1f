//! The teams that the embedded model gives real loops on large machines. Needs `cargo build --release`.

use auspex_corpus::llvm_tool;
use auspex_policy::Policy;
use auspex_policy::machine::{Machine, TimedTeam};
use auspex_policy::openmp::ladder::Ladder;
use auspex_policy::openmp::{Config, Plan, Profile, Region, SCHEMA, Sample, Schedule, Tuner};
use auspex_training::ir::Reader;
use auspex_training::measure::Compiler;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

const SOURCE: &str = "
void triad(long n, double *restrict a, const double *restrict b, const double *restrict c) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) a[i] = b[i] + 3 * c[i];
}
void iterate(long n, double *a) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
    double x = a[i];
    for (int k = 0; k < 100; k++) x = x * x / 2 + 0.25;
    a[i] = x;
  }
}";
/// In quarter cycles: a few microseconds, and hours.
const SHORT: f64 = 1e5;
const HUGE: f64 = 1e14;

static REGIONS: LazyLock<[Region; 2]> = LazyLock::new(|| {
    let (folder, clang) = (tempfile::tempdir().unwrap(), llvm_tool("clang").unwrap());
    std::fs::write(folder.path().join("loops.c"), SOURCE).unwrap();
    let flags = "-O2 -fopenmp -Xclang -disable-llvm-passes -emit-llvm -c loops.c".split(' ');
    assert!(Command::new(&clang).args(flags).current_dir(&folder).status().unwrap().success());
    let plugin = Path::new(env!("CARGO_BIN_EXE_auspex"))
        .with_file_name(format!("libauspex{}", std::env::consts::DLL_SUFFIX));
    let reader = Reader::new(Compiler::at(clang, plugin, Duration::from_secs(300)).unwrap());
    reader.unwrap().regions(&folder.path().join("loops.bc")).unwrap().try_into().unwrap()
});
static TUNER: LazyLock<Tuner> = LazyLock::new(|| Policy::of(&SCHEMA).load(None).unwrap());

fn machine(cores: u32, numa_nodes: u32) -> Machine {
    let mut machine = Machine::generic();
    (machine.cores, machine.numa_nodes) = (cores, numa_nodes);
    machine.fork_ns = 3000.0 + 30.0 * f64::from(cores);
    (machine.resize_ns, machine.bandwidth) = (machine.fork_ns, 200.0);
    machine
}

fn large_machines() -> impl Iterator<Item = Machine> {
    [64, 128, 192].into_iter().flat_map(|cores| [1, 2].map(|nodes| machine(cores, nodes)))
}

fn plan(region: &Region, machine: &Machine, samples: Vec<Sample>) -> Plan {
    TUNER.climb(Ladder { region, machine, profile: &Profile(samples) }).unwrap()
}

fn team_only(region: &Region) -> Region {
    let mut region = region.clone();
    (region.allowed.serial, region.allowed.schedules) = (false, false);
    region
}

#[test]
fn a_short_loop_gets_a_smaller_team_between_serial_and_all_cores() {
    for machine in large_machines() {
        let plan = plan(&REGIONS[0], &machine, Vec::new());
        assert_eq!([plan.at(1e3), plan.at(3e7)], [Config::SERIAL, Config::DEFAULT], "{plan:?}");
        assert!(plan.at(2.0 * SHORT).team_divisor > 1, "{machine:?}: {plan:?}");
    }
}

#[test]
fn a_long_stream_leaves_cores_idle_and_long_arithmetic_does_not() {
    for machine in large_machines() {
        let [stream, arithmetic] = REGIONS.each_ref().map(|it| plan(it, &machine, Vec::new()));
        let config = stream.at(HUGE);
        assert!(config.team_divisor > 1 && config.schedule == Schedule::Default, "{stream:?}");
        assert_eq!([arithmetic.at(1e8), arithmetic.at(HUGE)], [Config::DEFAULT; 2]);
    }
}

#[test]
fn a_stream_keeps_all_cores_where_smaller_teams_were_timed_to_reach_less_memory() {
    let mut packed = machine(128, 2);
    let team = |(threads, bandwidth)| TimedTeam { threads, fork_ns: 3000.0, bandwidth };
    packed.teams = [(8, 90.0), (16, 100.0), (32, 100.0), (64, 100.0)].map(team).into();
    assert_eq!(plan(&REGIONS[0], &packed, Vec::new()).at(HUGE), Config::DEFAULT);
}

#[test]
fn where_only_the_team_is_open_it_grows_with_the_work() {
    for machine in large_machines() {
        let plan = plan(&team_only(&REGIONS[1]), &machine, Vec::new());
        assert!(plan.at(1e3).team_divisor >= 16 && plan.at(1e8) == Config::DEFAULT, "{plan:?}");
        let teams = Vec::from_iter(plan.configs().map(|config| config.threads(machine.cores)));
        assert!(teams.is_sorted(), "{plan:?}");
    }
}

#[test]
fn many_barriers_keep_a_smaller_team_up_to_more_work() {
    let single = team_only(&REGIONS[1]);
    let mut persistent = single.clone();
    for (name, value) in [("loops", 60), ("barriers", 59)] {
        persistent.features[SCHEMA.index_of(name)] = value;
    }
    for machine in large_machines() {
        let [once, often] = [&single, &persistent].map(|it| plan(it, &machine, Vec::new()));
        assert_eq!([once.at(1e7), often.at(1e10)], [Config::DEFAULT; 2]);
        assert!(often.at(1e7).team_divisor > 1, "{often:?}");
    }
}

#[test]
fn the_defaults_time_alone_tells_a_short_run_from_a_long_one() {
    let mut unbounded = team_only(&REGIONS[1]);
    unbounded.work_is_bounded = false;
    for machine in large_machines() {
        let choice = |forks: f64| {
            let ns = Schedule::ALL
                .map(|it| (it == Schedule::Default).then_some(forks * machine.fork_ns));
            let (work, threads) = (SHORT / 4.0, machine.cores);
            let trips = (work / f64::from(unbounded.feature("iteration_work"))).ceil();
            let sample = Sample { work, trips, threads, ns, shape: None, longest_ns: None };
            plan(&unbounded, &machine, vec![sample]).at(work)
        };
        assert!(choice(1.05).team_divisor > 1, "{machine:?}");
        assert_eq!(choice(50.0), Config::DEFAULT, "{machine:?}");
    }
}
