//! What the model is told about a kernel, and about a launch of it.

use super::SCHEMA;
use super::kept::Kept;
use super::kernel::{COUNT_NAMES, COUNTS, Count, Counts, Features, Kernel, Length};
use super::rule::{group_class, rung_start};
use crate::fusion::{Design, input};
use crate::signature::owned;
use anyhow::Result;

const SUMMARIES: [&str; 6] = [
    "open_loops",
    "dimensions:linear",
    "arithmetic_over_traffic",
    "far_share",
    "double_share",
    "written_instructions",
];
const QUERY: [&str; 13] = [
    "transfer",
    "group",
    "items_by_loops",
    "items_by_dimensions",
    "work_by_loops",
    "work_by_dimensions",
    "width_by_loops",
    "width_by_dimensions",
    "group_over_work",
    "transfer_by_group",
    "work_by_traffic",
    "transfer_over_stride",
    "copies_spared",
];

/// Its one score is above zero where the GPU is expected to win.
pub static DESIGN: Design = Design {
    schema: &SCHEMA,
    facts: Features::NAMES.len() + COUNTS + SUMMARIES.len(),
    fact_names: || owned(&[Features::NAMES, COUNT_NAMES, &SUMMARIES].concat()),
    query: &QUERY,
    outputs: 1,
    output_names: || owned(&["gpu"]),
};

/// Octaves in one unit of an input.
const OCTAVES: f64 = 4.0;
/// In octaves: the bytes of all arrays at one index, and the middle of the transfers.
const ELEMENT: f64 = 5.0;
const MIDDLE: f64 = 20.0;
/// The bytes of a `float`, there and back.
const ITERATION: u64 = 8;
/// Stands for a launch that copies nothing.
const ALL_SPARED: f64 = 8.0;

/// A kernel with the usual lengths for its loops. Sizes are in octaves.
pub struct Inputs<'a> {
    kernel: &'a Kernel,
    each: Counts,
    /// The deepest nest of loops that may grow with the data.
    open_loops: f64,
    dimensions: f64,
    work: f64,
    traffic: f64,
    stride: f64,
}

fn octaves(amount: f64) -> f64 {
    libm::log2(1.0 + amount)
}

fn usual_trips(length: Length) -> f64 {
    match length {
        Length::Side => 256.0,
        Length::Group => 64.0,
        Length::Parameter => 32.0,
        Length::Tiles | Length::Data => 16.0,
        Length::Logarithmic => 6.0,
    }
}

fn sum(counts: &Counts, kinds: &[Count]) -> f64 {
    kinds.iter().map(|&kind| counts[kind]).sum()
}

const CLOSE: [Count; 3] = [Count::SharedBytes, Count::AdjacentBytes, Count::NearBytes];
const FAR: [Count; 2] = [Count::StridedBytes, Count::ScatteredBytes];

impl<'a> Inputs<'a> {
    pub fn of(kernel: &'a Kernel) -> Result<Self> {
        SCHEMA.check_features(&kernel.name, &kernel.features)?;
        let each = kernel.work_of_item(usual_trips);
        let may_grow = |length: &&Length| !matches!(length, Length::Group | Length::Logarithmic);
        let depths = kernel.work.iter().map(|term| term.loops.iter().filter(may_grow).count());
        Ok(Inputs {
            open_loops: depths.max().unwrap_or(0) as f64,
            dimensions: kernel.feature("dimensions"),
            work: octaves(each[Count::Instructions]),
            traffic: octaves(sum(&each, &CLOSE) + sum(&each, &FAR)),
            stride: octaves(kernel.feature("largest_stride")),
            kernel,
            each,
        })
    }

    pub fn facts(&self) -> Vec<f32> {
        use Count::*;
        let each = &self.each;
        let arithmetic =
            sum(each, &[Integer, IntegerDivisions, Float, Double, Divisions, Transcendentals]);
        let far = sum(each, &FAR);
        let summaries: [f64; SUMMARIES.len()] = [
            self.open_loops,
            self.dimensions,
            (octaves(arithmetic) - self.traffic) / 2.0,
            2.0 * far / (far + sum(each, &CLOSE)),
            2.0 * each[Double] / arithmetic,
            octaves(self.kernel.written[Instructions]) / OCTAVES,
        ];
        let amounts = self.kernel.features.iter().map(|&feature| f64::from(feature)).chain(each.0);
        amounts.map(|amount| octaves(amount) / OCTAVES).chain(summaries).map(input).collect()
    }

    /// The number of work-items is not known, so it comes as two guesses. The data's dimensions are
    /// shared between the launch and the kernel's loops, or else there are three.
    pub fn query(&self, rung: usize, group: u64, kept: Kept) -> [f32; QUERY.len()] {
        let Inputs { open_loops, dimensions, work, traffic, stride, .. } = *self;
        let transfer = libm::log2(rung_start(rung) as f64);
        // A region with fewer iterations than a work-group leaves the rest of it idle.
        let most = if self.kernel.is_region() { rung_start(rung) / ITERATION } else { u64::MAX };
        let group = libm::log2(group_class(group).min(most) as f64);
        let by_loops = (transfer - ELEMENT) * dimensions / (dimensions + open_loops).max(1.0);
        let by_dimensions = (transfer - ELEMENT) * dimensions / 3.0;
        [
            transfer - MIDDLE,
            2.0 * (group - 6.0),
            by_loops - MIDDLE / 2.0,
            by_dimensions - MIDDLE / 2.0,
            by_loops + work - MIDDLE,
            by_dimensions + work - MIDDLE,
            by_loops - work,
            by_dimensions - work,
            group - work,
            transfer + group - MIDDLE,
            transfer + work - traffic - MIDDLE,
            transfer - stride - MIDDLE / 2.0,
            libm::log2(1.0 / kept.copied_share()).min(ALL_SPARED),
        ]
        .map(|octaves| input(octaves / OCTAVES))
    }
}
