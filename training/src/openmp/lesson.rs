//! A region as something to learn from: questions with measured answers and with simulated ones.

use super::dataset::{Case, threads};
use super::simulator::{self, Workload, machines};
use crate::fusion::{Question, Subject};
use anyhow::{Result, ensure};
use auspex_policy::fusion::views::Views;
use auspex_policy::machine::Machine;
use auspex_policy::openmp::ladder::MAX_WORK;
use auspex_policy::openmp::{Config, Profile, Region, inputs};
use auspex_policy::random::Random;

/// Questions at each visit: measured ones about the table's machine and about the generic one, then
/// simulated ones about a random machine and about the generic one.
pub const MEASURED: [usize; 2] = [10, 5];
pub const SIMULATED: [usize; 2] = [12, 5];
const PROFILED_SHARE: f32 = 0.3;
/// In octaves. It keeps the model from learning the very sizes that were measured.
const WORK_JITTER: f32 = 0.2;
/// How far past its smallest and its largest size a region is simulated, in octaves of work.
const REACH: (f32, f32) = (-4.0, 8.0);

/// The share of outcomes that may be worse than the pessimistic score.
const QUANTILE: f32 = 0.25;
/// A miss beyond this pulls no harder.
const HUBER: f32 = 1.0;
/// Any score below this, about half the default's speed, is as good a warning as another.
const HOPELESS: f32 = -2.5;

pub struct Lesson<'a> {
    case: &'a Case,
    pub region: &'a Region,
    views: Views,
    facts: Vec<f32>,
    /// One for each of the case's points.
    workloads: Vec<Workload>,
}

impl<'a> Lesson<'a> {
    /// Of the cases that have a region.
    pub fn all(cases: &[&'a Case]) -> Result<Vec<Lesson<'a>>> {
        let lesson = |case: &'a Case, region: &'a Region| {
            let (views, facts) = (Views::of(&region.graph)?, inputs::facts(region)?);
            Ok(Lesson { case, region, views, facts, workloads: simulator::calibrate(case, region) })
        };
        let lessons = cases.iter().filter_map(|case| Some(lesson(case, case.region.as_ref()?)));
        let lessons: Vec<Lesson> = lessons.collect::<Result<_>>()?;
        ensure!(!lessons.is_empty(), "the IR has none of the regions to train on");
        Ok(lessons)
    }

    /// Some of the sizes. Fewer are likelier, since the model has more to learn there.
    fn profile(&self, share: f32, random: &mut Random) -> Profile {
        if random.uniform() >= share {
            return Profile::default();
        }
        let points = &self.case.points;
        let count = 1 << random.below(4);
        Profile((0..count).map(|_| points[random.below(points.len())].sample.clone()).collect())
    }

    fn question(
        &self,
        planned: &Machine,
        profile: &Profile,
        work: f64,
        speedup: impl Fn(Config) -> Option<f64>,
    ) -> Question {
        let target = |config: Config| {
            let is_choice = self.region.allowed.includes(config) && config.exists_on(planned.cores);
            let speedup = is_choice.then(|| speedup(config))??;
            Some((inputs::score(speedup) as f32).max(HOPELESS))
        };
        Question {
            query: inputs::query(self.region, planned, profile, work.min(MAX_WORK)).to_vec(),
            targets: Config::CHOICES.map(target).to_vec(),
        }
    }

    fn measured(&self, planned: &Machine, profile: &Profile, random: &mut Random) -> Question {
        let point = &self.case.points[random.below(self.case.points.len())];
        let jitter = if profile.0.is_empty() { WORK_JITTER * random.normal() } else { 0.0 };
        let work = point.sample.work * libm::exp2(jitter.into());
        self.question(planned, profile, work, |config| point.speedup(config, planned))
    }

    fn simulated(&self, is_generic: bool, profile: &Profile, random: &mut Random) -> Question {
        let (planned, actual) = if is_generic {
            (Machine::generic(), machines::behind_generic(random))
        } else {
            let machine = machines::any(&self.case.machine, random);
            (machine.clone(), machine)
        };
        let last = self.workloads.len() - 1;
        // The largest size has the most ground to cover.
        let index = random.below(last + 2).min(last);
        let low = if index == 0 { REACH.0 } else { -1.0 };
        let high = if index == last { REACH.1 } else { 1.0 };
        let work = self.case.points[index].sample.work.max(1.0);
        let growth =
            libm::exp2((low + (high - low) * random.uniform()).into()).min(MAX_WORK / work);
        let workload = self.workloads[index].grown(growth);
        let ns = |config: Config| {
            workload.ns(&actual, config.schedule, threads(config, &planned, actual.cores))
        };
        let default_ns = ns(Config::DEFAULT);
        self.question(&planned, profile, work * growth, |config| Some(default_ns / ns(config)))
    }

    /// `profiled_share` of them come with sample timings.
    pub fn draw(&self, profiled_share: f32, random: &mut Random) -> Vec<Question> {
        let mut questions = Vec::new();
        for (kind, planned) in [&self.case.machine, &Machine::generic()].into_iter().enumerate() {
            for number in 0..MEASURED[kind] + SIMULATED[kind] {
                let profile = self.profile(profiled_share, random);
                questions.push(match number < MEASURED[kind] {
                    true => self.measured(planned, &profile, random),
                    false => self.simulated(kind == 1, &profile, random),
                });
            }
        }
        questions
    }
}

impl Subject for Lesson<'_> {
    fn code(&self) -> (&Views, &[f32]) {
        (&self.views, &self.facts)
    }

    fn questions(&self, random: &mut Random) -> Vec<Question> {
        self.draw(PROFILED_SHARE, random)
    }

    /// Huber's loss for the expected scores, and the pinball loss for the pessimistic ones.
    fn errors(&self, scores: &[f32], targets: &[Option<f32>]) -> Vec<f32> {
        let error = |(index, (&score, target)): (usize, (&f32, &Option<f32>))| match *target {
            Some(target) if score.max(target) <= HOPELESS => 0.0,
            Some(target) if index < targets.len() => (score - target).clamp(-HUBER, HUBER),
            Some(target) => f32::from(score > target) - QUANTILE,
            None => 0.0,
        };
        scores.iter().zip(targets.iter().cycle()).enumerate().map(error).collect()
    }
}
