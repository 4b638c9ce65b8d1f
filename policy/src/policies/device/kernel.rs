//! What the plugin finds out about a kernel: a line of a `device` log.

use super::kept::Kept;
use crate::fusion::graph::Graph;
use crate::schema::features;
use serde::{Deserialize, Serialize};

features! {
    /// The dimensions in which it asks for its place; 0 for code that one thread runs
    dimensions,
    /// Questions about its place in the work-group
    local_ids,
    /// Questions about its work-group's place
    group_ids,
    /// Questions about the size of the launch
    global_sizes,
    /// Parameters that are pointers
    buffers,
    /// Other parameters
    scalars,
    /// Global buffers that it reads
    buffers_read,
    /// Global buffers that it writes
    buffers_written,
    /// Reachable basic blocks
    blocks,
    /// Loops that one work-item runs
    loops,
    /// The most loops around one instruction
    depth,
    /// Bytes of variables that do not fit registers
    private_bytes,
    /// The most elements of a vector that it computes with
    lanes,
    /// The largest constant by which an address multiplies an index, in bytes
    largest_stride,
    /// The largest constant offset in an address, in bytes
    largest_offset,
    /// The largest constant that its place is compared with
    largest_bound,
    /// The longest loop of constant length
    longest_loop,
}

macro_rules! counts {
    ($($(#[$comment:meta])* $name:ident,)*) => {
        /// What is counted. Arithmetic counts each lane of a vector, and traffic counts bytes.
        #[derive(Clone, Copy, PartialEq)]
        pub enum Count {
            $($(#[$comment])* $name,)*
        }

        pub(super) const COUNT_NAMES: &[&str] = &[$(stringify!($name)),*];
    };
}

counts! {
    Instructions,
    Integer,
    IntegerDivisions,
    Float,
    Double,
    /// Real divisions and square roots.
    Divisions,
    /// Exponentials, logarithms, powers and trigonometry.
    Transcendentals,
    Branches,
    /// Branches that neighbouring work-items may take differently.
    DivergentBranches,
    Barriers,
    Atomics,
    /// Calls of code that cannot be seen.
    Calls,
    GlobalLoads,
    GlobalStores,
    LocalAccesses,
    PrivateAccesses,
    /// Global traffic at one address for all neighbouring work-items.
    SharedBytes,
    /// Global traffic in which neighbouring work-items touch neighbouring addresses.
    AdjacentBytes,
    /// Global traffic in which they share cache lines, as with an array of small structs.
    NearBytes,
    StridedBytes,
    /// Global traffic at addresses that come from data.
    ScatteredBytes,
}

pub const COUNTS: usize = COUNT_NAMES.len();

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counts(pub [f64; COUNTS]);

/// What sets the length of a loop, where that is no constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Length {
    /// A side of the data: the global size, or a parameter that is used like it.
    Side,
    /// A side of the data, in steps of the work-group's.
    Tiles,
    /// A side of the work-group.
    Group,
    Parameter,
    /// The counter doubles or halves.
    Logarithmic,
    Data,
}

/// What one work-item does in each pass through a nest of loops of unknown length.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Term {
    pub loops: Vec<Length>,
    pub counts: Counts,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kernel {
    /// An OpenCL kernel's own name, or `FUNCTION#ORDINAL` for a `target` region.
    pub name: String,
    /// From `reqd_work_group_size`.
    pub required_group: Option<u64>,
    /// What the code around a `target` region keeps on the device for it.
    #[serde(default, skip_serializing_if = "Kept::is_none")]
    pub kept: Kept,
    /// The functions that it calls and whose work is not counted. An empty name stands for a call
    /// through a pointer.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unseen: Vec<String>,
    pub features: Vec<i32>,
    /// Each instruction once.
    pub written: Counts,
    pub work: Vec<Term>,
    /// Empty if it would be too large.
    pub graph: Graph,
}

impl Counts {
    pub fn add(&mut self, other: &Counts, times: f64) {
        self.0.iter_mut().zip(other.0).for_each(|(sum, count)| *sum += times * count);
    }
}

impl std::ops::Index<Count> for Counts {
    type Output = f64;

    fn index(&self, count: Count) -> &f64 {
        &self.0[count as usize]
    }
}

impl std::ops::IndexMut<Count> for Counts {
    fn index_mut(&mut self, count: Count) -> &mut f64 {
        &mut self.0[count as usize]
    }
}

impl Kernel {
    /// All that one work-item does, if loops have these lengths.
    pub fn work_of_item(&self, trips: impl Fn(Length) -> f64) -> Counts {
        let mut total = Counts::default();
        for term in &self.work {
            total.add(&term.counts, term.loops.iter().map(|&length| trips(length)).product());
        }
        total
    }

    /// Whether it is a `target` region, whose size owes nothing to that of a work-group.
    pub fn is_region(&self) -> bool {
        self.name.contains('#')
    }

    /// Whether it ever asks which work-item it is.
    pub fn is_parallel(&self) -> bool {
        self.feature("dimensions") > 0.0
    }

    /// Panics unless `name` is one of [`Features`].
    pub fn feature(&self, name: &str) -> f64 {
        self.features[super::SCHEMA.index_of(name)].into()
    }
}
