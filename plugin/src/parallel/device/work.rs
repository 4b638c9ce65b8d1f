//! Counts what one work-item of a kernel does.

use super::builtins::Builtin;
use super::fields::Fields;
use super::loops::Trips;
use super::memory::{Access, Space, Spaces};
use super::origins::{Origins, Step};
use crate::analysis::flow::{Flow, LoopId};
use auspex_llvm::{Block, Instruction, Opcode, Predicate};
use auspex_policy::device::{Count, Counts, Length, Term};
use std::collections::{BTreeMap, HashMap};

/// Keeps the product of any nest of loops finite.
const MAX_RUNS: f64 = 1e15;
const MAX_UNKNOWN_LOOPS: usize = 6;
/// Neighbours that are this many elements apart still use most of each cache line.
const ADJACENT_ELEMENTS: f64 = 2.0;
const CACHE_LINE: f64 = 64.0;

pub struct Counter<'a, 'ir> {
    pub flow: &'a Flow<'ir>,
    pub fields: &'a Fields<'ir>,
    pub origins: &'a Origins<'ir>,
    pub spaces: &'a Spaces<'ir>,
    pub trips: &'a HashMap<LoopId, Trips>,
}

impl<'ir> Counter<'_, 'ir> {
    /// Each instruction once, and each as often as it runs.
    pub fn count(&self) -> (Counts, Vec<Term>) {
        let mut written = Counts::default();
        let mut terms: BTreeMap<Vec<Length>, Counts> = BTreeMap::new();
        let mut chances = HashMap::new();
        for &block in &self.flow.blocks {
            let above = self.flow.immediate_dominator(block);
            let chance = above.map_or(1.0, |above| chances[&above] * self.chance(above, block));
            chances.insert(block, chance);

            let mut counts = Counts::default();
            block.instructions().for_each(|instruction| self.add(instruction, &mut counts));
            written.add(&counts, 1.0);
            let around = || self.flow.loops_around(block).map(|id| self.trips[&id]);
            let runs = around().fold(chance, |runs, trips| (runs * trips.constant).min(MAX_RUNS));
            let mut loops: Vec<Length> = around().filter_map(|trips| trips.length).collect();
            loops.sort();
            loops.truncate(MAX_UNKNOWN_LOOPS);
            terms.entry(loops).or_default().add(&counts, runs);
        }
        (written, terms.into_iter().map(|(loops, counts)| Term { loops, counts }).collect())
    }

    /// How likely a work-item that gets to the block `above` is to get to `block`.
    fn chance(&self, above: Block<'ir>, block: Block<'ir>) -> f64 {
        let flow = self.flow;
        let Some(condition) = above.terminator().condition() else { return 1.0 };
        let is_join = flow.predecessors(block).filter(|&it| !flow.dominates(block, it)).count() > 1;
        let steers_loop = above.successors().any(|next| flow.loop_of(next) != flow.loop_of(above));
        let is_equality = condition
            .as_instruction()
            .and_then(Instruction::predicate)
            .is_some_and(|test| matches!(test, Predicate::LLVMIntEQ | Predicate::LLVMIntNE));
        // As in `if (i < n)`, which nearly all work-items pass.
        let is_range_check = !self.origins.of(condition).data && !is_equality;
        if is_join || steers_loop || is_range_check { 1.0 } else { 0.5 }
    }

    fn add(&self, instruction: Instruction<'ir>, counts: &mut Counts) {
        use Opcode::*;
        let builtin = Builtin::of(instruction);
        let is_free = matches!(
            instruction.opcode(),
            LLVMPHI | LLVMAlloca | LLVMBitCast | LLVMAddrSpaceCast | LLVMFreeze
        );
        if is_free || self.fields.contains(instruction) || builtin == Some(Builtin::Free) {
            return;
        }
        counts[Count::Instructions] += 1.0;
        if let Some(access) = Access::of(instruction) {
            return self.add_access(&access, counts);
        }
        if let Some(condition) = instruction.condition() {
            counts[Count::Branches] += 1.0;
            let diverges = self.origins.of(condition).step != Step::None;
            counts[Count::DivergentBranches] += f64::from(diverges);
            return;
        }
        let sample =
            if instruction.opcode() == LLVMFCmp { instruction.operand(0) } else { *instruction };
        let arithmetic = match sample.real_bits() {
            0 => Count::Integer,
            1..=32 => Count::Float,
            _ => Count::Double,
        };
        let lanes = f64::from(sample.lanes());
        let (count, amount) = match (instruction.opcode(), builtin) {
            (LLVMAtomicRMW | LLVMAtomicCmpXchg, _) | (_, Some(Builtin::Atomic)) => {
                (Count::Atomics, 1.0)
            }
            (_, Some(Builtin::Barrier)) => (Count::Barriers, 1.0),
            (_, Some(Builtin::Unknown)) => (Count::Calls, 1.0),
            (_, Some(Builtin::Transcendental)) => (Count::Transcendentals, lanes),
            (LLVMFDiv | LLVMFRem, _) | (_, Some(Builtin::Division)) => (Count::Divisions, lanes),
            (LLVMSDiv | LLVMUDiv | LLVMSRem | LLVMURem, _) => (Count::IntegerDivisions, lanes),
            (_, Some(Builtin::MultiplyAdd)) => (arithmetic, 2.0 * lanes),
            (_, Some(Builtin::Simple)) => (arithmetic, lanes),
            (LLVMBr | LLVMRet | LLVMSExt | LLVMZExt | LLVMTrunc | LLVMGetElementPtr, _)
            | (LLVMExtractElement | LLVMInsertElement | LLVMShuffleVector, _)
            | (_, Some(_)) => return,
            _ => (arithmetic, lanes),
        };
        counts[count] += amount;
    }

    fn add_access(&self, access: &Access<'ir>, counts: &mut Counts) {
        let kind = match self.spaces.holding(access.address) {
            Space::Private => return counts[Count::PrivateAccesses] += 1.0,
            Space::Local => return counts[Count::LocalAccesses] += 1.0,
            Space::Global if access.is_store => Count::GlobalStores,
            Space::Global => Count::GlobalLoads,
        };
        counts[kind] += 1.0;
        let (place, unit) = access.index.map_or((access.address, access.bytes), |it| (it, 1.0));
        let pattern = match self.origins.of(place).step {
            Step::None => Count::SharedBytes,
            Step::Known(step) if step.abs() <= ADJACENT_ELEMENTS * unit => Count::AdjacentBytes,
            Step::Known(step) if step.abs() < CACHE_LINE => Count::NearBytes,
            Step::Known(_) | Step::Regular => Count::StridedBytes,
            Step::Irregular => Count::ScatteredBytes,
        };
        counts[pattern] += access.bytes;
    }
}
