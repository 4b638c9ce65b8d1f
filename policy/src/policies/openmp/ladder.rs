//! Turns the model's scores along a ladder of amounts of work into a plan. Whatever the scores are,
//! the plan holds only what plain code permits.

use super::inputs::{log_speedup, score, waits_ns};
use super::team::Team;
use super::{Config, Plan, Profile, Region, Sample, Schedule};
use crate::machine::Machine;
use ndarray::{ArrayView1, ArrayView2};

/// No region with more work runs serially.
pub const MAX_WORK: f64 = (1u64 << 28) as f64;
const MIN_WORK: f64 = 256.0;
/// The top rung, whose answers stand for any more work. It is about a second on one core, which
/// dwarfs the forks and the caches of the largest machines.
pub const TOP_WORK: f64 = (1u64 << 34) as f64;
const RUNGS_PER_OCTAVE: f64 = 2.0;
/// Even the pessimistic speedup must be above this.
const MARGIN: f64 = 1.0;
/// And the expected one above this, since each version costs code.
const WORTHWHILE: f64 = 1.04;
/// Chunks take iterations away from their data, so blocks win a tie within this log speedup.
const CHUNK_COST: f64 = 0.03;
/// A run that takes so many times its fork and barriers is mostly work.
const LONG_WAITS: f64 = 4.0;
const MAX_STEPS: usize = 4;
/// What one more step must gain, in log speedup summed over its rungs.
const STEP_COST: f64 = 0.15;

const CHOICES: usize = Config::CHOICES.len();
/// The log speedup of each choice and, last, of the default. Minus infinity rules a choice out.
type Gains = [f64; CHOICES + 1];

/// A region on a machine.
#[derive(Clone, Copy)]
pub struct Ladder<'a> {
    pub region: &'a Region,
    pub machine: &'a Machine,
    pub profile: &'a Profile,
}

/// The best way found to cover the rungs so far.
#[derive(Clone, Copy)]
struct Route {
    gain: f64,
    /// The first rung and the choice of each step.
    steps: [(usize, usize); MAX_STEPS],
}

impl Ladder<'_> {
    /// The amounts of work to ask the model about.
    pub fn rungs(&self) -> Vec<f64> {
        if let Some(work) = self.region.work {
            return vec![work.min(TOP_WORK)];
        }
        let rung = |index| MIN_WORK * libm::exp2(f64::from(index) / RUNGS_PER_OCTAVE);
        (0..).map(rung).take_while(|&work| work <= TOP_WORK).collect()
    }

    /// `scores` has a row of the model's outputs for each of the rungs.
    pub fn plan(&self, scores: ArrayView2<f32>) -> Plan {
        if let Some(work) = self.region.work {
            return Plan::always(config(best_steps(&[self.gains(work, scores.row(0))])[0].1));
        }
        let rungs = self.rungs();
        let gains = |(rung, &work): (usize, &f64)| self.gains(work, scores.row(rung));
        let steps = best_steps(&rungs.iter().enumerate().map(gains).collect::<Vec<_>>());
        let bound = |rung: usize| match rungs[rung - 1] {
            MAX_WORK => MAX_WORK,
            below => (below * rungs[rung]).sqrt().round(),
        };
        Plan {
            below: steps.windows(2).map(|pair| (bound(pair[1].0), config(pair[0].1))).collect(),
            otherwise: config(steps[steps.len() - 1].1),
        }
    }

    /// Whether a smaller team would take threads from a region whose work has no bound, and which
    /// an ordinary run showed to be long. Its time alone cannot tell that they were not needed.
    fn is_starved(&self, config: Config, work: f64) -> bool {
        let Ladder { region, machine, profile } = self;
        let is_long = |sample: &Sample| {
            let waits_ns = waits_ns(region, Team::of(machine, sample.threads));
            sample.speedup(Schedule::Serial).is_none()
                && sample.default_ns() > LONG_WAITS * waits_ns
        };
        config.team_divisor > 1
            && !region.work_is_bounded
            && profile.nearest(work).is_some_and(is_long)
    }

    fn gains(&self, work: f64, scores: ArrayView1<f32>) -> Gains {
        let mut gains = [0.0; CHOICES + 1];
        let (margin, worthwhile) = (score(MARGIN), score(WORTHWHILE));
        for (choice, config) in Config::CHOICES.into_iter().enumerate() {
            let [expected, pessimistic] =
                [choice, CHOICES + choice].map(|at| f64::from(scores[at]));
            let is_sure = pessimistic > margin && expected > worthwhile;
            gains[choice] =
                if is_sure && self.permits(config, work) && !self.is_starved(config, work) {
                    let is_chunked = config.schedule.chunks_per_thread().is_some();
                    log_speedup(expected.min(8.0)) - CHUNK_COST * f64::from(is_chunked)
                } else {
                    f64::NEG_INFINITY
                };
        }
        gains
    }
}

fn config(choice: usize) -> Config {
    Config::CHOICES.get(choice).copied().unwrap_or(Config::DEFAULT)
}

/// The first rung and the choice of each step, by dynamic programming over the number of steps and
/// the choice of the last.
fn best_steps(rungs: &[Gains]) -> Vec<(usize, usize)> {
    let nowhere = Route { gain: f64::NEG_INFINITY, steps: [(0, CHOICES); MAX_STEPS] };
    let best = |routes: &[Route; CHOICES + 1]| {
        *routes.iter().max_by(|a, b| a.gain.total_cmp(&b.gain)).expect("there are choices")
    };
    let mut routes = [[nowhere; CHOICES + 1]; MAX_STEPS];
    for (choice, route) in routes[0].iter_mut().enumerate() {
        *route = Route { gain: rungs[0][choice], steps: [(0, choice); MAX_STEPS] };
    }
    for (rung, gains) in rungs.iter().enumerate().skip(1) {
        for step in (0..MAX_STEPS).rev() {
            let shorter = step.checked_sub(1).map_or(nowhere, |step| best(&routes[step]));
            for (choice, route) in routes[step].iter_mut().enumerate() {
                if shorter.gain - STEP_COST > route.gain {
                    *route = Route { gain: shorter.gain - STEP_COST, ..shorter };
                    route.steps[step] = (rung, choice);
                }
                route.gain += gains[choice];
            }
        }
    }
    let ends = routes.iter().map(best).enumerate().rev();
    let (last, route) = ends.max_by(|a, b| a.1.gain.total_cmp(&b.1.gain)).expect("there are steps");
    route.steps[..=last].to_vec()
}
