//! What `-Rpass=auspex` and `-Rpass-missed=auspex` say about a region.

use super::analysis::Analysis;
use super::site::Site;
use auspex_policy::openmp::{Config, Plan, Schedule};

const WORK_PER_CYCLE: f64 = 4.0;

pub fn left_alone(site: &Site, reason: &str) {
    site.fork.remark(c"auspex-openmp", false, &format!("auspex openmp: left alone: {reason}"));
}

pub fn changed(site: &Site, plan: &str) {
    site.fork.remark(c"auspex-openmp", true, &format!("auspex openmp: {plan}"));
}

/// What to add to a remark on a region that runs by default at some sizes.
pub fn restraint(analysis: &Analysis) -> String {
    analysis.restraint.map(|why| format!("; it keeps its schedule, as {why}")).unwrap_or_default()
}

/// Thresholds are in iterations where each does the same work, else in estimated cycles.
pub fn describe_plan(plan: &Plan, analysis: &Analysis, cores: u32) -> String {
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
    let note = match () {
        () if !analysis.premises.is_empty() && plan.configs().any(Config::moves_iterations) => {
            "; iterations move only if the guard finds their memory apart".to_owned()
        }
        () if plan.otherwise == Config::DEFAULT => restraint(analysis),
        () => String::new(),
    };
    format!("{steps}{rest}{}{note}", describe(plan.otherwise, cores))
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
