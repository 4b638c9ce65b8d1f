//! Run times from a formula, for training without a GPU.
//!
//! The machine is that of lab/tables/device.csv: 16 Xeon cores and an H200. The constants
//! marked as fitted come from those rows, and the others are estimates.

use super::launch::{Role, Run};
use auspex_policy::device::{Count, Counts, Kernel, Length, UNKNOWN_GROUP};

pub const CPU_NAME: &str = "roofline of 16 cores";
pub const GPU_NAME: &str = "roofline of an H200";

// Times are in nanoseconds, and bandwidths in bytes a nanosecond.
const CPU_LAUNCH: f64 = 10_000.0;
const CORES: f64 = 16.0;
const CPU_CYCLE: f64 = 0.4;
/// What vectorising across work-items gains on regular code.
const VECTOR_GAIN: f64 = 4.0;
const CPU_PER_GROUP: f64 = 20.0;
/// Fitted.
const CPU_BANDWIDTH: f64 = 100.0;
const CPU_CACHE: f64 = 32e6;
/// For a strided or scattered access that misses the caches, with several in flight.
const CPU_MISS: f64 = 8.0;

/// Fitted: a launch, starting its copies, pageable copies, device memory, and starting a work-group.
const GPU_LAUNCH: f64 = 10_500.0;
const COPIES_START: f64 = 24_500.0;
const LINK_BANDWIDTH: f64 = 7.5;
const GPU_BANDWIDTH: f64 = 3300.0;
const GPU_PER_GROUP: f64 = 0.6;
const GPU_LANES: f64 = 16_896.0;
const GPU_CYCLE: f64 = 0.6;
const WARP: f64 = 32.0;
/// Cycles from one of a work-item's instructions to the next.
const GPU_LATENCY: f64 = 6.0;
/// A strided or scattered access moves a whole sector.
const SECTOR_WASTE: f64 = 8.0;
/// Atomics on popular addresses take turns.
const CPU_ATOMIC: f64 = 5.0;
const GPU_ATOMIC: f64 = 0.2;

/// Cycles on a core, and cycles of a GPU's lane.
const COSTS: [(Count, f64, f64); 13] = [
    (Count::Integer, 0.4, 1.5),
    (Count::IntegerDivisions, 12.0, 30.0),
    (Count::Float, 0.5, 1.0),
    (Count::Double, 1.0, 2.0),
    (Count::Divisions, 6.0, 12.0),
    (Count::Transcendentals, 40.0, 24.0),
    (Count::Branches, 0.5, 1.0),
    (Count::Barriers, 4.0, 16.0),
    (Count::Calls, 40.0, 60.0),
    (Count::GlobalLoads, 1.0, 4.0),
    (Count::GlobalStores, 1.0, 4.0),
    (Count::LocalAccesses, 1.0, 4.0),
    (Count::PrivateAccesses, 1.0, 4.0),
];
const DATA_TRIPS: f64 = 32.0;
const LOGARITHMIC_TRIPS: f64 = 6.0;

struct Load {
    each: Counts,
    items: f64,
    group: f64,
    transfer: f64,
    /// What is not on the GPU yet, or has to come back.
    copied: f64,
    /// Whether work-items loop for as long as their data says.
    is_irregular: bool,
}

/// Milliseconds on the CPU, which works on the host's memory, and on the GPU with its copies.
pub fn times(kernel: &Kernel, run: &Run) -> [f64; 2] {
    let load = Load::of(kernel, run);
    [load.on_cpu(), load.on_gpu()].map(|ns| ns / 1e6)
}

impl Load {
    fn of(kernel: &Kernel, run: &Run) -> Load {
        let group = if run.group == 0 { UNKNOWN_GROUP } else { run.group };
        let (side, group_side) = (run.global[0] as f64, run.launch.sides(group)[0] as f64);
        let arguments = run.launch.arguments.iter().enumerate();
        let mut integers =
            arguments.filter(|(_, it)| it.role == Role::Value && !it.element.is_real);
        let parameter = integers.next().map(|(index, it)| it.element.read(&run.contents(index)));
        let trips = |length| match length {
            Length::Side => side,
            Length::Tiles => side / group_side,
            Length::Group => group_side,
            Length::Parameter => parameter.unwrap_or(DATA_TRIPS),
            Length::Logarithmic => LOGARITHMIC_TRIPS,
            Length::Data => DATA_TRIPS,
        };
        Load {
            each: kernel.work_of_item(trips),
            items: run.global.iter().map(|&side| side as f64).product(),
            group: group as f64,
            transfer: run.transfer() as f64,
            copied: run.kept.copied(run.transfer()) as f64,
            is_irregular: kernel.work.iter().any(|term| term.loops.contains(&Length::Data)),
        }
    }

    fn cycles(&self, cost: fn(&(Count, f64, f64)) -> f64) -> f64 {
        COSTS.iter().map(|costs| self.each[costs.0] * cost(costs)).sum()
    }

    fn far_bytes(&self) -> f64 {
        self.items * (self.each[Count::StridedBytes] + self.each[Count::ScatteredBytes])
    }

    fn on_cpu(&self) -> f64 {
        let groups = (self.items / self.group).ceil();
        let cores = CORES.min(groups);
        let is_vectorised = !self.is_irregular && self.each[Count::ScatteredBytes] == 0.0;
        let gain = if is_vectorised { VECTOR_GAIN.min(self.group) } else { 1.0 };
        let arithmetic = self.items * self.cycles(|costs| costs.1) * CPU_CYCLE / gain;
        let compute = (arithmetic + groups * CPU_PER_GROUP) / cores;
        // Sixteen neighbouring floats share a line, which only the first access misses.
        let misses = self.far_bytes() / 64.0 * (1.0 - CPU_CACHE / self.transfer).max(0.0);
        let memory = self.transfer / CPU_BANDWIDTH + misses * CPU_MISS / cores;
        CPU_LAUNCH + compute.max(memory) + self.items * self.each[Count::Atomics] * CPU_ATOMIC
    }

    fn on_gpu(&self) -> f64 {
        let idle_lanes = (self.group / WARP).ceil() * WARP / self.group;
        let divergence = if self.is_irregular { 2.0 } else { 1.0 };
        let waves = self.items * idle_lanes * divergence / GPU_LANES;
        let compute = self.cycles(|costs| costs.2) * GPU_CYCLE * waves.max(GPU_LATENCY);
        let memory = (self.transfer + self.far_bytes() * SECTOR_WASTE) / GPU_BANDWIDTH;
        let starts = self.items / self.group * GPU_PER_GROUP;
        let atomics = self.items * self.each[Count::Atomics] * GPU_ATOMIC;
        let copies =
            if self.copied > 0.0 { COPIES_START + self.copied / LINK_BANDWIDTH } else { 0.0 };
        GPU_LAUNCH + copies + compute.max(memory).max(starts) + atomics
    }
}
