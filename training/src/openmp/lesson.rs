//! A region as something to learn from: questions with measured answers and with simulated ones.

use super::dataset::{Case, threads};
use super::simulator::{self, Workload, machines};
use crate::fusion::{Question, Subject};
use anyhow::{Result, ensure};
use auspex_policy::fusion::views::Views;
use auspex_policy::machine::Machine;
use auspex_policy::openmp::ladder::TOP_WORK;
use auspex_policy::openmp::{Config, Profile, Region, SCHEMA, Sample, Schedule, inputs};
use auspex_policy::random::Random;
use std::borrow::Cow;

/// Questions at each visit: measured ones about the table's machine and about the generic one, then
/// simulated ones about a random machine and about the generic one.
pub const MEASURED: [usize; 2] = [10, 5];
pub const SIMULATED: [usize; 2] = [16, 5];
const PROFILED_SHARE: f32 = 0.3;
/// The share of profiles that come from one ordinary run, and so have only the default's time.
const ORDINARY_SHARE: f32 = 0.5;
/// With a profile the work need not be bounded, so this share of those questions has an estimate
/// that is off by a factor in this range.
const MISJUDGED_SHARE: f32 = 0.3;
const MISJUDGEMENT: (f64, f64) = (1.0 / 4096.0, 8.0);
/// The deviation of the logarithm of a simulated profile's times.
const PROFILE_NOISE: f32 = 0.1;
/// One case in this many is also taught as a persistent region, whose loops are repeated so often.
pub const PERSISTENT_EVERY: usize = 6;
const REPEATS: [i32; 7] = [2, 3, 5, 8, 16, 40, 100];
/// How many regions in a row are assumed to run on a smaller team before one needs all cores. Loops
/// that are short enough to gain matter only where they repeat.
const STREAK: (f64, f64) = (8.0, 4096.0);
/// In octaves. It keeps the model from learning the very sizes that were measured.
const WORK_JITTER: f32 = 0.2;
/// How far below its smallest size a region is simulated, in octaves of work.
const REACH_BELOW: f32 = 4.0;
/// The share of simulated questions that are about sizes past the largest.
const BEYOND_SHARE: f32 = 0.3;
/// Few loops move this many bytes a nanosecond, and few machines have the cores to saturate their
/// memory. So this share of those loops' questions is about long runs on servers.
const STREAMING: f64 = 2.0;
const SERVER_SHARE: f32 = 0.4;

/// The share of outcomes that may be worse than the pessimistic score.
const QUANTILE: f32 = 0.33;
/// A miss beyond this pulls no harder.
const HUBER: f32 = 1.0;
/// Any score below this, about half the default's speed, is as good a warning as another.
const HOPELESS: f32 = -2.5;

pub struct Lesson<'a> {
    case: &'a Case,
    pub region: Cow<'a, Region>,
    /// How many times the region runs the case's loops. With more than one, nothing is measured.
    repeats: i32,
    views: Views,
    facts: Vec<f32>,
    /// One for each of the case's points.
    workloads: Vec<Workload>,
}

/// A region that has the loops of `region` so many times, with barriers between them.
fn persistent(region: &Region, repeats: i32) -> Region {
    let mut persistent = region.clone();
    let mut set = |name, value| persistent.features[SCHEMA.index_of(name)] = value;
    set("barriers", (region.feature("barriers") + 1) * repeats - 1);
    for name in ["loops", "iteration_work"] {
        set(name, region.feature(name).saturating_mul(repeats));
    }
    persistent
}

/// As one ordinary run gives it.
fn ordinary(sample: Sample) -> Sample {
    let ns = Schedule::ALL.map(|it| sample.ns[it as usize].filter(|_| it == Schedule::Default));
    Sample { ns, shape: None, longest_ns: None, ..sample }
}

/// The work as the compiler has it, with which `profile` then agrees.
fn estimate(work: f64, profile: &mut Profile, random: &mut Random) -> f64 {
    if profile.0.is_empty() || random.uniform() >= MISJUDGED_SHARE {
        return work;
    }
    let factor = machines::between(MISJUDGEMENT.0, MISJUDGEMENT.1, random);
    profile.0.iter_mut().for_each(|sample| sample.work *= factor);
    work * factor
}

impl<'a> Lesson<'a> {
    /// Of the cases that have a region.
    pub fn all(cases: &[&'a Case]) -> Result<Vec<Lesson<'a>>> {
        let mut lessons = Vec::new();
        let known = cases.iter().filter_map(|&case| Some((case, case.region.as_ref()?)));
        for (index, (case, region)) in known.enumerate() {
            lessons.push(Lesson::new(case, region, 1)?);
            if (index + 1) % PERSISTENT_EVERY == 0 {
                let repeats = REPEATS[index / PERSISTENT_EVERY % REPEATS.len()];
                lessons.push(Lesson::new(case, region, repeats)?);
            }
        }
        ensure!(!lessons.is_empty(), "the IR has none of the regions to train on");
        Ok(lessons)
    }

    fn new(case: &'a Case, region: &'a Region, repeats: i32) -> Result<Lesson<'a>> {
        let workloads = simulator::calibrate(case, region);
        let workloads = workloads.iter().map(|it| it.repeated(repeats.into())).collect();
        let region = match repeats {
            1 => Cow::Borrowed(region),
            _ => Cow::Owned(persistent(region, repeats)),
        };
        let (views, facts) = (Views::of(&region.graph)?, inputs::facts(&region)?);
        Ok(Lesson { case, region, repeats, views, facts, workloads })
    }

    /// Some of the sizes. Fewer are likelier, since the model has more to learn there.
    fn measured_profile(&self, random: &mut Random) -> Profile {
        let (points, is_ordinary) = (&self.case.points, random.uniform() < ORDINARY_SHARE);
        let count = 1 << random.below(4);
        let samples = (0..count).map(|_| points[random.below(points.len())].sample.clone());
        Profile(samples.map(|it| if is_ordinary { ordinary(it) } else { it }).collect())
    }

    /// One taken on `machine`, at about the size of `workload`, which is that of point `index` grown.
    fn simulated_profile(
        &self,
        index: usize,
        (workload, work): (&Workload, f64),
        machine: &Machine,
        random: &mut Random,
    ) -> Profile {
        let growth = libm::exp2((1.5 * random.normal()).into());
        let workload = workload.grown(growth);
        let mut sample = self.case.points[index].sample.clone();
        (sample.work, sample.trips) = (work * growth, workload.iterations.trips);
        sample.threads = machine.cores;
        sample.ns = Schedule::ALL.map(|schedule| {
            let noise = libm::exp((PROFILE_NOISE * random.normal()).into());
            sample.ns[schedule as usize]
                .map(|_| noise * workload.ns(machine, schedule, machine.cores))
        });
        Profile(vec![if random.uniform() < ORDINARY_SHARE { ordinary(sample) } else { sample }])
    }

    fn question(
        &self,
        planned: &Machine,
        profile: &Profile,
        work: f64,
        speedup: impl Fn(Config) -> Option<f64>,
    ) -> Question {
        let target = |config: Config| {
            // What a team costs does not depend on whether it is allowed.
            let is_allowed = self.region.allowed.includes(Config::new(config.schedule, 1));
            let is_choice = is_allowed && config.exists_on(planned.cores);
            let speedup = is_choice.then(|| speedup(config))??;
            Some((inputs::score(speedup) as f32).max(HOPELESS))
        };
        Question {
            query: inputs::query(&self.region, planned, profile, work.min(TOP_WORK)).to_vec(),
            targets: Config::CHOICES.map(target).to_vec(),
        }
    }

    fn measured(&self, is_generic: bool, is_profiled: bool, random: &mut Random) -> Question {
        let planned = if is_generic { &Machine::generic() } else { &self.case.machine };
        let mut profile =
            if is_profiled { self.measured_profile(random) } else { Profile::default() };
        let point = &self.case.points[random.below(self.case.points.len())];
        let jitter = if is_profiled { 0.0 } else { WORK_JITTER * random.normal() };
        let work = estimate(point.sample.work * libm::exp2(jitter.into()), &mut profile, random);
        self.question(planned, &profile, work, |config| point.speedup(config, planned))
    }

    /// A point, and the factor by which its work is grown.
    fn size(&self, is_beyond: bool, random: &mut Random) -> (usize, f64) {
        let last = self.workloads.len() - 1;
        let index = if is_beyond { last } else { random.below(last + 1) };
        let room = libm::log2(TOP_WORK / self.work(index)) as f32;
        let low = if index == 0 && !is_beyond { -REACH_BELOW } else { -1.0 };
        let high = if is_beyond { room } else { 1.0 };
        (index, libm::exp2((low + (high - low) * random.uniform()).min(room).into()))
    }

    fn work(&self, index: usize) -> f64 {
        self.case.points[index].sample.work.max(1.0) * f64::from(self.repeats)
    }

    fn simulated(&self, is_generic: bool, is_profiled: bool, random: &mut Random) -> Question {
        let streams = |it: &Workload| it.data.streamed_bytes > STREAMING * it.serial_ns;
        let is_on_server =
            self.workloads.last().is_some_and(streams) && random.uniform() < SERVER_SHARE;
        let actual = match is_generic {
            true => machines::behind_generic(random),
            false if is_on_server => machines::server(&self.case.machine, random),
            false => machines::any(&self.case.machine, random),
        };
        let planned = if is_generic { &Machine::generic() } else { &actual };
        let (index, growth) = self.size(is_on_server || random.uniform() < BEYOND_SHARE, random);
        let (mut workload, work) = (self.workloads[index].grown(growth), self.work(index) * growth);
        workload.switches = 1.0 / machines::between(STREAK.0, STREAK.1, random);
        let mut profile = match is_profiled {
            false => Profile::default(),
            // A profile may come from a smaller machine than the one that the program is for.
            true if self.repeats == 1 && random.below(3) == 0 => self.measured_profile(random),
            true => self.simulated_profile(index, (&workload, work), &actual, random),
        };
        let ns = |config: Config| {
            workload.ns(&actual, config.schedule, threads(config, planned, actual.cores))
        };
        let (default_ns, work) = (ns(Config::DEFAULT), estimate(work, &mut profile, random));
        self.question(planned, &profile, work, |config| Some(default_ns / ns(config)))
    }

    /// `profiled_share` of them come with sample timings.
    pub fn draw(&self, profiled_share: f32, random: &mut Random) -> Vec<Question> {
        let mut questions = Vec::new();
        for (kind, is_generic) in [false, true].into_iter().enumerate() {
            let measured = if self.repeats == 1 { MEASURED[kind] } else { 0 };
            for number in 0..measured + SIMULATED[kind] {
                let is_profiled = random.uniform() < profiled_share;
                questions.push(match number < measured {
                    true => self.measured(is_generic, is_profiled, random),
                    false => self.simulated(is_generic, is_profiled, random),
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
