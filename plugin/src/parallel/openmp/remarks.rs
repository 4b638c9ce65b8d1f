//! What `-Rpass=auspex` and `-Rpass-missed=auspex` say about a region.

use super::analysis::Analysis;
use super::launch::Launch;
use super::runtime::{LoopStart, Sharing};
use super::site::Site;
use auspex_policy::machine::Machine;
use auspex_policy::openmp::{Config, Plan, Region, Schedule};

const WORK_PER_CYCLE: f64 = 4.0;
/// A dynamic chunk should take so many times as long as handing it out.
const CHUNK_WORTH: f64 = 10.0;

pub fn are_wanted(site: &Site) -> bool {
    site.outlined.module().wants_remarks(c"auspex-openmp")
}

pub fn clause(name: &str) -> String {
    format!("{} {name} clause", if name == "if" { "an" } else { "a" })
}

pub fn left_alone(site: &Site, reason: &str) {
    site.fork.remark(c"auspex-openmp", false, &format!("auspex openmp: left alone: {reason}"));
}

pub fn changed(site: &Site, plan: &str) {
    site.fork.remark(c"auspex-openmp", true, &format!("auspex openmp: {plan}"));
}

/// What to add to a remark on a region that runs by default at some sizes.
pub fn restraint(analysis: &Analysis) -> String {
    let sentence = |why| format!("; it keeps its schedule, as {why}");
    analysis.restraint.as_ref().map(sentence).unwrap_or_default()
}

/// `free` is the plan that the region would get without its clause.
pub fn team_advice(clause: &str, free: &Plan, analysis: &Analysis, cores: u32) -> String {
    match free.configs().any(Config::idles_cores) {
        true => format!(
            "; faster without its {clause} clause would be: {}",
            steps(free, analysis, cores)
        ),
        false => String::new(),
    }
}

/// What would be faster than the user's `schedule` clause, where that is plain.
pub fn schedule_advice(launch: &Launch, region: &Region, machine: &Machine) -> String {
    let is_on_demand = |start: LoopStart| start.sharing() == Some(Sharing::OnDemand);
    let dispatch = machine.dispatch_ns / machine.cycle_ns * WORK_PER_CYCLE;
    let is_tiny = |chunk: i64| {
        chunk as f64 * f64::from(region.feature("iteration_work")) < CHUNK_WORTH * dispatch
    };
    let starts = || launch.effects.starts();
    let is_fussy = |start: LoopStart| start.chunk().is_some_and(is_tiny);
    let faster = match region.is_balanced {
        true if starts().any(|it| is_on_demand(it) || is_fussy(it)) => {
            "schedule(static), as its iterations do equal work".to_owned()
        }
        false if starts().any(|it| is_on_demand(it) && is_fussy(it)) => {
            let coarse = describe(Config::new(Schedule::DynamicCoarse, 1), machine.cores);
            format!("{coarse}, if its chunks are as short as they look")
        }
        _ => return String::new(),
    };
    format!("; faster than its schedule clause would be: {faster}")
}

pub fn describe_plan(plan: &Plan, analysis: &Analysis, cores: u32) -> String {
    let is_chunked = |config: Config| config.schedule.chunks_per_thread().is_some();
    let note = match () {
        () if !analysis.premises.is_empty() && plan.configs().any(is_chunked) => {
            "; iterations move only if the guard finds their memory apart".to_owned()
        }
        () if plan.otherwise.schedule == Schedule::Default => restraint(analysis),
        () => String::new(),
    };
    let auto = if analysis.settles_auto { "; schedule(auto) is static by default" } else { "" };
    format!("{}{note}{auto}", steps(plan, analysis, cores))
}

/// Thresholds are in iterations where each does the same work, else in estimated cycles.
fn steps(plan: &Plan, analysis: &Analysis, cores: u32) -> String {
    let iteration_work = analysis.iteration_work();
    let amount = |work: f64| match iteration_work {
        Some(each) => format!("{:.0} iterations", (work / each).ceil()),
        None => format!("{:.0} estimated cycles", (work / WORK_PER_CYCLE).ceil()),
    };
    let step = |&(bound, config): &(f64, Config)| {
        format!("below {}: {}; ", amount(bound), describe(config, cores))
    };
    let steps: String = plan.below.iter().map(step).collect();
    let rest = if steps.is_empty() { "" } else { "otherwise: " };
    format!("{steps}{rest}{}", describe(plan.otherwise, cores))
}

fn describe(config: Config, cores: u32) -> String {
    let kind = match config.schedule {
        Schedule::Serial => return "serial, like if(0)".into(),
        Schedule::Default if config.team_divisor == 1 => return "the default".into(),
        Schedule::Default | Schedule::Static => "static",
        Schedule::DynamicCoarse | Schedule::DynamicFine => "monotonic:dynamic",
        Schedule::Guided => "monotonic:guided",
    };
    let schedule = config
        .schedule
        .chunks_per_thread()
        .map(|chunks| format!("schedule({kind}, max(1, trips / ({chunks} * threads)))"));
    let team = (config.team_divisor > 1)
        .then(|| format!("num_threads(min({}, omp_get_max_threads()))", config.threads(cores)));
    team.into_iter().chain(schedule).collect::<Vec<_>>().join(" ")
}
