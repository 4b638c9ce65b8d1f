//! What the plugin knows about a parallel region of any form.

use crate::fusion::graph::Graph;
use crate::schema::features;
use serde::{Deserialize, Serialize};

// Shares are of 256, weighted by how often each instruction runs. Octaves are in eighths.
features! {
    /// Octaves of the instructions in the region and its callees.
    instructions,
    /// Octaves of the estimated work of one run.
    work,
    /// Octaves of the estimated work between two barriers.
    work_between_barriers,
    /// Octaves of the iterations of the longest worksharing loop if that is a constant, else 0.
    trips,
    /// The mean depth in loops of the work, in eighths.
    depth,
    /// The same, counting only loops of unknown length.
    unknown_depth,
    /// Worksharing loops.
    loops,
    /// The most loops around the region, along any chain of calls in its module.
    loops_around,
    /// Octaves of the regions that its function starts.
    siblings,
    /// Octaves of the arrays that it reads or writes.
    arrays,
    /// Octaves of the kibibytes in those that are global variables.
    global_size,
    /// Octaves of the bytes loaded and stored outside the stack for 256 units of work.
    bytes,
    /// Share of work in floating-point arithmetic.
    floats,
    /// Share of work in divisions, roots and library calls.
    slow_operations,
    /// Share of work in atomic updates and critical sections.
    locks,
    /// Share of work that depends on a condition.
    conditional,
    /// Share of accesses that are to the thread's own stack.
    stack_accesses,
    /// Share of the other accesses that are stores.
    stores,
    /// Share of them that step by one or two elements in their innermost loop.
    unit_accesses,
    /// Share of them that step farther.
    strided_accesses,
    /// Share of them whose address comes from memory.
    indirect_accesses,
    /// Share of them whose address is irregular, as along a list.
    irregular_accesses,
    /// Share of them that step through data which every thread reads alike.
    shared_accesses,
}

/// The steps of an octave, and of a mean depth.
pub const EIGHTHS: f64 = 8.0;
/// The iterations that a loop of unknown length is taken to have.
pub const ASSUMED_TRIPS: f64 = 32.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Region {
    /// `FILE:FUNCTION#ORDINAL`, which joins it to its rows in a table.
    pub name: String,
    /// The outlined function, whose name outlasts any passes.
    pub symbol: String,
    /// libomp's `;FILE;FUNCTION;LINE;COLUMN;;`. The line is 0 without debug information.
    pub place: String,
    /// Empty where it is too large for the model.
    pub graph: Graph,
    /// [`Features`], in order.
    pub features: Vec<i32>,
}

/// An amount as a feature.
pub fn octaves(amount: f64) -> i32 {
    (EIGHTHS * libm::log2(1.0 + amount.min(1e30))).round() as i32
}

impl Region {
    /// Panics unless `name` is a field of [`Features`].
    pub fn feature(&self, name: &str) -> f64 {
        self.features[super::SCHEMA.index_of(name)].into()
    }

    /// The amount behind a feature that counts in octaves.
    pub fn amount(&self, name: &str) -> f64 {
        libm::exp2(self.feature(name) / EIGHTHS) - 1.0
    }

    /// A guess at its part of the program's time, in a unit that all regions share.
    pub fn weight(&self) -> f64 {
        (1.0 + self.amount("work")) * libm::pow(ASSUMED_TRIPS, self.feature("loops_around"))
    }

    pub fn estimated_barriers(&self) -> f64 {
        let octaves = (self.feature("work") - self.feature("work_between_barriers")) / EIGHTHS;
        (libm::exp2(octaves) - 1.0).max(0.0)
    }

    pub fn line(&self) -> Option<u32> {
        self.place.rsplit(';').nth(3)?.parse().ok().filter(|&line| line > 0)
    }

    /// The function that has it in the source, even after inlining.
    pub fn function(&self) -> &str {
        self.symbol.split('.').next().unwrap_or_default()
    }
}
