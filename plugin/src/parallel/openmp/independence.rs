//! Legality, fourth part: no iteration touches what another writes, so any thread may run it.
//!
//! IR cannot tell a loop without a clause from `schedule(static)`, under which the iterations of
//! one block may rely on each other. So they move only with this proof. Two accesses are apart if
//! their objects or types differ, or if the bytes of each iteration lie on one side of those of
//! every later one. As the bounds are linear, it is enough to compare them at the corners.

use super::extent::{Extent, Extents};
use super::layout::Parallel;
use super::memory::{Access, Memory};
use super::polynomial::{Polynomial, Unknown};
use super::premise::{Clause, Premise};
use auspex_llvm::{AtomicUpdate, Instruction};
use std::collections::{BTreeMap, BTreeSet};

/// A longer test would cost more to compile than it is likely to gain.
const MAX_SUMS: usize = 256;
const MAX_ACCESSES: usize = 2048;

/// None without a proof.
pub fn of_iterations<'ir>(
    memory: &Memory<'_, 'ir>,
    parallel: Parallel<'ir>,
    reassociate: bool,
) -> Option<Premise<'ir>> {
    let layout = memory.layout;
    let is_inside = |it: &&Access<'ir>| layout.flow.contains(parallel.id, it.instruction.block());
    // `lastprivate` writes its variable while other threads may still be in the loop.
    let is_after = |it: &&Access<'ir>| layout.is_for_last_thread(parallel, it.instruction.block());
    let inside: Vec<&Access> = memory.accesses.iter().filter(is_inside).collect();
    (inside.len() <= MAX_ACCESSES).then_some(())?;
    let after: Vec<&Access> = memory.accesses.iter().filter(is_after).collect();
    let pairs = inside.iter().enumerate().flat_map(|(place, &first)| {
        inside[place..].iter().chain(&after).map(move |&second| (*first, *second))
    });
    let clash = |(first, second): &(Access<'ir>, Access<'ir>)| {
        first.may_clash_with(second) && !commute(first.instruction, second.instruction, reassociate)
    };
    prove(memory, parallel, pairs.filter(clash), false)
}

/// A proof that no iteration, not even its own, writes what `load` reads.
pub fn of_load<'ir>(memory: &Memory<'_, 'ir>, load: Instruction<'ir>) -> Option<Premise<'ir>> {
    let (read, parallel) = (memory.read_by(load)?, memory.loop_of(load)?);
    let is_inside =
        |it: Access<'ir>| memory.layout.flow.contains(parallel.id, it.instruction.block());
    memory.writers(read).all(is_inside).then_some(())?;
    prove(memory, parallel, memory.writers(read).map(|write| (read, write)), true)
}

/// Whether two atomic updates leave the same value in either order.
fn commute(first: Instruction, second: Instruction, reassociate: bool) -> bool {
    use AtomicUpdate::*;
    let kind = |update: Instruction| match update.relaxed_update().filter(|_| update.is_unused())? {
        LLVMAtomicRMWBinOpSub => Some(LLVMAtomicRMWBinOpAdd),
        LLVMAtomicRMWBinOpFAdd | LLVMAtomicRMWBinOpFSub => {
            reassociate.then_some(LLVMAtomicRMWBinOpFAdd)
        }
        kind @ (LLVMAtomicRMWBinOpAdd
        | LLVMAtomicRMWBinOpAnd
        | LLVMAtomicRMWBinOpOr
        | LLVMAtomicRMWBinOpXor
        | LLVMAtomicRMWBinOpMin
        | LLVMAtomicRMWBinOpMax
        | LLVMAtomicRMWBinOpUMin
        | LLVMAtomicRMWBinOpUMax) => Some(kind),
        _ => None,
    };
    kind(first).is_some() && kind(first) == kind(second) && first.type_of() == second.type_of()
}

fn prove<'ir>(
    memory: &Memory<'_, 'ir>,
    parallel: Parallel<'ir>,
    pairs: impl Iterator<Item = (Access<'ir>, Access<'ir>)>,
    with_own_iteration: bool,
) -> Option<Premise<'ir>> {
    let mut extents = Extents::new(memory, parallel);
    // Pairs that differ only in constants, like those of a stencil, are tested as one.
    let mut merged: BTreeMap<[Extent; 2], [Extent; 2]> = BTreeMap::new();
    for (first, second) in pairs {
        let pair = [extents.of(&first)?, extents.of(&second)?];
        let hulls = merged.entry(pair.each_ref().map(shape)).or_insert(pair.clone());
        hulls.iter_mut().zip(pair).for_each(|(hull, extent)| widen(hull, extent));
    }

    let (zero, one, last) = (Polynomial::default(), Polynomial::number(1), extents.last());
    let gap = if with_own_iteration { zero.clone() } else { one };
    let corners = [(zero.clone(), gap.clone()), (zero, last.clone()), (last.clone() - gap, last)];
    let mut clauses = BTreeSet::new();
    for [first, second] in merged.values() {
        for (earlier, later) in [(first, second), (second, first)] {
            clauses.insert(apart(earlier, later, &corners)?);
        }
    }
    clauses.retain(|clause| !clause.iter().any(Vec::is_empty));
    let assumed = strongest(std::mem::take(&mut extents.assumed));
    clauses.extend((!assumed.is_empty()).then(|| vec![assumed]));

    let last_index = extents.computed_last().unwrap_or_default();
    let premise = Premise { parallel, clauses, fixed: extents.fixed };
    let is_usable = premise.sums().count() <= MAX_SUMS && premise.sums().all(Polynomial::is_small);
    (is_usable && premise.is_plausible(&last_index)).then_some(premise)
}

fn shape(extent: &Extent) -> Extent {
    Extent { start: extent.start.without_constant(), end: extent.end.without_constant() }
}

fn widen(hull: &mut Extent, other: Extent) {
    if other.start.constant() < hull.start.constant() {
        hull.start = other.start;
    }
    if other.end.constant() > hull.end.constant() {
        hull.end = other.end;
    }
}

/// That `earlier` lies below `later` at each pair of indices, or above it at each.
fn apart(earlier: &Extent, later: &Extent, corners: &[(Polynomial, Polynomial)]) -> Option<Clause> {
    let at = |bound: &Polynomial, index| bound.replace(Unknown::Index, index);
    let (mut below, mut above) = (BTreeSet::new(), BTreeSet::new());
    for (first, second) in corners {
        below.insert(at(&later.start, second)? - at(&earlier.end, first)?);
        above.insert(at(&earlier.start, first)? - at(&later.end, second)?);
    }
    let is_possible =
        |sums: &BTreeSet<Polynomial>| !sums.iter().any(Polynomial::is_always_negative);
    Some([below, above].into_iter().filter(is_possible).map(strongest).collect())
}

/// Leaves out each sum that cannot be negative unless another is.
fn strongest(sums: BTreeSet<Polynomial>) -> Vec<Polynomial> {
    let exceeds = |sum: &Polynomial, other: &Polynomial| {
        sum != other && (sum.clone() - other.clone()).is_never_negative()
    };
    let counts = |sum: &&Polynomial| {
        !sum.is_never_negative() && !sums.iter().any(|other| exceeds(sum, other))
    };
    sums.iter().filter(counts).cloned().collect()
}
