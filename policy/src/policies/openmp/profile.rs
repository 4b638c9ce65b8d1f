//! Sample timings of one region, summed up for the model.

use super::Schedule;
use crate::timings::{Row, SLICES, Shape};

/// The sizes at which a region was timed.
#[derive(Clone, Debug, Default)]
pub struct Profile(pub Vec<Sample>);

#[derive(Clone, Debug)]
pub struct Sample {
    pub work: f64,
    pub trips: f64,
    /// The full team.
    pub threads: u32,
    /// By [`Schedule`], on the full team. The default's is always there.
    pub ns: [Option<f64>; Schedule::ALL.len()],
    pub shape: Option<Shape>,
}

impl Profile {
    /// Leaves out sizes at which the default has no time to compare with.
    pub fn of<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Profile {
        let mut rows: Vec<&Row> = rows.into_iter().filter(|row| row.ns.is_some()).collect();
        rows.sort_by(|a, b| a.work.total_cmp(&b.work));
        Profile(rows.chunk_by(|a, b| a.work == b.work).filter_map(Sample::of).collect())
    }

    pub fn nearest(&self, work: f64) -> Option<&Sample> {
        self.0.iter().min_by(|a, b| a.distance(work).total_cmp(&b.distance(work)))
    }
}

impl Sample {
    fn of(rows: &[&Row]) -> Option<Sample> {
        let defaults = rows.iter().filter(|row| row.schedule == Schedule::Default);
        let &&Row { work, trips, threads, shape, .. } = defaults.max_by_key(|row| row.threads)?;
        let time = |schedule| {
            let team = if schedule == Schedule::Serial { 1 } else { threads };
            rows.iter().rfind(|row| row.schedule == schedule && row.threads == team)?.ns
        };
        Some(Sample { work, trips, threads, ns: Schedule::ALL.map(time), shape })
    }

    /// The ratio of the larger work to the smaller.
    pub fn distance(&self, work: f64) -> f64 {
        let ratio = work.max(1.0) / self.work.max(1.0);
        ratio.max(1.0 / ratio)
    }

    pub fn default_ns(&self) -> f64 {
        self.ns[Schedule::Default as usize].expect("a sample has the default's time")
    }

    /// Without a serial copy, the most that one thread could take.
    pub fn serial_ns(&self) -> f64 {
        self.ns[Schedule::Serial as usize].unwrap_or(self.default_ns() * f64::from(self.threads))
    }

    pub fn speedup(&self, schedule: Schedule) -> Option<f64> {
        self.ns[schedule as usize].map(|ns| self.default_ns() / ns)
    }

    /// The longest of so many equal blocks of iterations over their mean.
    pub fn imbalance(&self, blocks: u32) -> f64 {
        let Some(shape) = &self.shape else { return 1.0 };
        let sum = |slices: &[u16]| slices.iter().map(|&share| f64::from(share)).sum::<f64>();
        let width = SLICES >> blocks.clamp(1, SLICES as u32).ilog2();
        let longest = shape.chunks(width).map(sum).fold(0.0, f64::max);
        (longest * (SLICES / width) as f64 / sum(shape)).max(1.0)
    }
}
