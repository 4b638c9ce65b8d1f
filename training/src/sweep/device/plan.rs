//! Which launches a sweep may time. A mistake in one shows before any is run.

use super::launch::{Launch, Run};
use super::source::Source;
use anyhow::{Context, Result, ensure};
use auspex_policy::device::{Kept, Kernel, UNKNOWN_GROUP};

const MAX_ITEMS: u64 = 1 << 30;
const SMALLEST_SIDE: u64 = 4;

/// For each work-group size and each share that is kept, the runs of one launch.
pub type Plan<'a> = Vec<Vec<Run<'a>>>;

/// How far a sweep goes.
pub struct Reach<'a> {
    /// If there are none, sizes grow up to the two limits.
    pub sizes: &'a [u64],
    pub groups: &'a [u64],
    pub kept: &'a [Kept],
    pub limit_ms: f64,
    pub limit_mib: u32,
    pub is_simulated: bool,
}

impl Reach<'_> {
    pub fn plans<'a>(&self, source: &'a Source) -> Result<Vec<Plan<'a>>> {
        let plan = |(launch, kernel): &'a (Launch, Kernel)| {
            let groups = kernel.required_group.map_or(self.groups.to_vec(), |group| vec![group]);
            let pairs = self.kept.iter().flat_map(|&kept| groups.iter().map(move |&it| (it, kept)));
            let ladders = pairs.map(|(group, kept)| self.ladder(launch, group, kept));
            ladders.collect::<Result<_>>().with_context(|| source.name_of(kernel))
        };
        source.launches.iter().map(plan).collect()
    }

    fn ladder<'a>(&self, launch: &'a Launch, group: u64, kept: Kept) -> Result<Vec<Run<'a>>> {
        let run_at = |&size: &u64| {
            let run = Run { kept, ..launch.at(size, group)? };
            let fits = run.transfer() <= u64::from(self.limit_mib) << 20;
            ensure!(
                fits,
                "n = {size} transfers {} bytes, which is over --limit-mib",
                run.transfer()
            );
            Ok(run)
        };
        if !self.sizes.is_empty() {
            return self.sizes.iter().map(run_at).collect();
        }
        let sizes = sizes(launch, group, self.is_simulated);
        let runs: Vec<Run> = sizes.iter().filter_map(|size| run_at(size).ok()).collect();
        if runs.is_empty() { sizes.iter().map(run_at).collect() } else { Ok(runs) }
    }
}

/// Sizes that the work-group's sides divide.
fn sizes(launch: &Launch, group: u64, is_simulated: bool) -> Vec<u64> {
    let multiple_of = |multiple: u64, side: u64| {
        let mut multiples = (1..=side).map(|times| multiple * times);
        multiples.find(|it| it.is_multiple_of(side)).expect("the last one is")
    };
    let sides = launch.sides(if group == 0 { UNKNOWN_GROUP } else { group });
    let first = sides.iter().copied().fold(SMALLEST_SIDE, multiple_of);
    // A simulated size costs nothing.
    let growth = if sides.len() == 1 && !is_simulated { 4 } else { 2 };
    let fits = |size: &u64| size.saturating_pow(sides.len() as u32) <= MAX_ITEMS;
    std::iter::successors(Some(first), |size| Some(size * growth).filter(fits)).collect()
}
