//! Writes the code that measures a region, and tests its premises, before it starts.

mod bound;
mod estimate;
mod mirror;
mod reach;

use super::analysis::Analysis;
use auspex_llvm::Opcode::*;
use auspex_llvm::Predicate::*;
use auspex_llvm::{Builder, Value};
use auspex_policy::openmp::ladder::MAX_WORK;
pub use bound::write_bound;
use mirror::Guard;
pub use reach::{Reach, write_reach};

/// A pass of a common loop costs the team a barrier, which is about half of a fork. So its work
/// counts double.
const PASS_WEIGHT: f64 = 2.0;

/// Two `double`s.
pub struct Estimate<'to> {
    pub work: Value<'to>,
    pub trips: Value<'to>,
}

/// Each worksharing loop counts once. Where both parts are constants, nothing has been written.
pub fn write<'to>(
    analysis: &Analysis,
    out: &Builder<'to>,
    captures: &[Value<'to>],
) -> Estimate<'to> {
    let mut guard = Guard::new(analysis, out, captures);
    let (mut work, mut most_trips) = (None, guard.trips);
    for (&parallel, nest) in analysis.layout.loops.iter().zip(&analysis.nests) {
        guard.trips = guard.count_trips(parallel);
        most_trips = out.pick(LLVMIntSGT, guard.trips, most_trips);
        let mut part = out.binary(LLVMFMul, out.to_real(guard.trips), guard.mean_iteration(nest));
        if analysis.layout.flow[parallel.id].parent.is_some() {
            part = guard.scaled(part, PASS_WEIGHT);
        }
        // Without its lengths, a loop counts as long.
        for (_, is_unwritten) in std::mem::take(&mut guard.unwritten) {
            let is_short = out.compare(LLVMIntSLE, guard.trips, guard.number(1));
            let is_told = out.binary(LLVMOr, is_unwritten, is_short);
            part = out.select(is_told, part, out.real(2.0 * MAX_WORK));
        }
        work = Some(work.map_or(part, |work| out.binary(LLVMFAdd, work, part)));
    }
    Estimate { work: work.expect("a region has a loop"), trips: out.to_real(most_trips) }
}

/// Whether the region's iterations may run on any thread.
pub fn write_independence<'to>(
    analysis: &Analysis,
    out: &Builder<'to>,
    captures: &[Value<'to>],
) -> Value<'to> {
    analysis.premises.iter().fold(out.integer(1, 1), |all, premise| {
        out.binary(LLVMAnd, all, Guard::new(analysis, out, captures).test(premise))
    })
}
