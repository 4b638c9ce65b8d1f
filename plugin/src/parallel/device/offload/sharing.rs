//! Shows that a region's results do not depend on how many teams and threads run it, nor on which
//! of them gets which iteration.

use super::super::sketch::with_callees;
use super::super::worksharing::FORKS;
use super::effects::{roots, touches};
use super::outline::{SHARED_BY_TEAMS, SHARED_BY_THREADS};
use super::{Legal, require};
use crate::analysis::flow::{Flow, LoopId, closure};
use auspex_llvm::{AtomicUpdate, Function, Instruction, Opcode, Value};
use std::collections::{HashMap, HashSet};

pub const ORDER_SHOWS: &str = "the order of its atomic operations may show";
const CARRIES: &str = "an iteration passes on more than a plain reduction";
const ROUNDS: &str = "it adds reals in another order there (AUSPEX_REASSOCIATE=1 allows that)";

/// Updates of one kind give the same in any order, but for the rounding of reals.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Update {
    Add,
    Multiply,
    Xor,
    /// It does no harm to repeat one.
    Idempotent(&'static str),
}

struct Region<'ir> {
    flow: Flow<'ir>,
    /// For its threads and for its teams, where it has any: the loops that they share.
    levels: Vec<Vec<LoopId>>,
    may_round: bool,
}

/// `outline` is that of `original`.
pub fn check(original: Function, outline: Function, may_round: bool) -> Legal<()> {
    let (flow, mut levels) = (Flow::of(outline), Vec::new());
    let calls = Vec::from_iter(with_callees(&[original]).into_iter().flat_map(Function::callees));
    for (fork, mark) in FORKS.into_iter().zip([SHARED_BY_THREADS, SHARED_BY_TEAMS]) {
        let forks = calls.iter().filter(|callee| callee.name() == fork).count();
        require(forks <= 1, "it has several parallel regions")?;
        let marks = flow.instructions().filter(|it| it.callee_name() == mark.as_bytes());
        let loops = marks
            .filter_map(|it| flow.loop_of(it.block()).filter(|&id| flow[id].header == it.block()));
        levels.extend((forks == 1).then(|| loops.collect()));
    }
    require(flow.is_reducible || levels.is_empty(), CARRIES)?;
    let region = Region { flow, levels, may_round };
    let totals = region.check_reductions()?;
    region.check_writes(&totals)?;
    region.check_atomics()
}

fn update_of(instruction: Instruction) -> Option<Update> {
    use Opcode::*;
    Some(match (instruction.opcode(), instruction.intrinsic_stem()) {
        (LLVMAdd | LLVMSub | LLVMFAdd | LLVMFSub, _) | (_, Some(b"fmuladd")) => Update::Add,
        (LLVMMul | LLVMFMul, _) => Update::Multiply,
        (LLVMXor, _) => Update::Xor,
        (LLVMAnd, _) => Update::Idempotent("and"),
        (LLVMOr, _) => Update::Idempotent("or"),
        (_, stem) => {
            let mut extremes = ["smin", "smax", "umin", "umax"].into_iter();
            Update::Idempotent(extremes.find(|name| stem == Some(name.as_bytes()))?)
        }
    })
}

/// The operands that go into an update's result as they are, and so may be the running total.
fn summands(update: Instruction) -> Vec<Value> {
    match update.opcode() {
        Opcode::LLVMSub | Opcode::LLVMFSub => vec![update.operand(0)],
        _ if update.intrinsic_stem() == Some(b"fmuladd") => vec![update.operand(2)],
        _ => update.operands().take(2).collect(),
    }
}

impl Update {
    /// Whether each thread may start from `value`, however many there are.
    fn may_start_from(self, value: Value) -> bool {
        let is =
            |number: i64| value.as_i64() == Some(number) || value.as_f64() == Some(number as f64);
        match self {
            Update::Add | Update::Xor => is(0),
            Update::Multiply => is(1),
            Update::Idempotent(_) => value.is_integer(),
        }
    }
}

impl<'ir> Region<'ir> {
    fn shared_loops_around(&self, instruction: Instruction<'ir>) -> impl Iterator<Item = LoopId> {
        let is_shared = |id: &LoopId| self.levels.iter().any(|loops| loops.contains(id));
        self.flow.loops_around(instruction.block()).filter(is_shared)
    }

    /// Whether it runs once for each iteration, and not once for each team or thread.
    fn is_in_body(&self, instruction: Instruction<'ir>) -> bool {
        let is_around = |&id: &LoopId| self.flow.contains(id, instruction.block());
        self.levels.iter().all(|loops| loops.iter().any(is_around))
    }

    /// Returns the stores that add a thread's part to a total.
    fn check_reductions(&self) -> Legal<HashSet<Instruction<'ir>>> {
        let carried = self.levels.iter().flatten().flat_map(|&id| self.flow[id].header.phis());
        let chain = |phi: Instruction<'ir>| {
            closure([phi], |it| it.users().filter_map(Value::as_instruction))
        };
        let chains: Vec<Vec<Instruction>> = carried.map(chain).collect();
        let parts: HashSet<Value> = chains.iter().flatten().map(|it| **it).collect();
        let mut totals = HashSet::new();
        for chain in &chains {
            let updates: HashSet<Update> = chain.iter().filter_map(|&it| update_of(it)).collect();
            let [update] = Vec::from_iter(updates)[..] else { return Err(CARRIES.into()) };
            let own: HashSet<Value> = chain.iter().map(|it| **it).collect();
            require(chain.iter().all(|&it| self.is_step(it, update, &own, &parts)), CARRIES)?;
            require(self.may_round || !chain[0].is_float(), ROUNDS)?;
            totals.extend(chain.iter().filter(|it| it.opcode() == Opcode::LLVMStore));
        }
        Ok(totals)
    }

    /// Of the reduction whose values are `own`. `parts` are those of all reductions.
    fn is_step(
        &self,
        step: Instruction<'ir>,
        update: Update,
        own: &HashSet<Value<'ir>>,
        parts: &HashSet<Value<'ir>>,
    ) -> bool {
        let is_in_body = self.is_in_body(step);
        let is_part = |value: Value<'ir>| parts.contains(&value) || update.may_start_from(value);
        match step.opcode() {
            Opcode::LLVMPHI => {
                let around = self.shared_loops_around(step).next();
                step.incoming().all(|(value, from)| {
                    let is_within = around.is_some_and(|id| self.flow.contains(id, from));
                    own.contains(&value) || !(is_in_body && is_within) && is_part(value)
                })
            }
            Opcode::LLVMSelect => {
                !parts.contains(&step.operand(0))
                    && step.operands().skip(1).all(|it| own.contains(&it))
            }
            Opcode::LLVMStore => {
                let total = step.operand(0).as_instruction().filter(|&it| update_of(it).is_some());
                let is_earlier_total = |value: Value<'ir>| {
                    value
                        .as_opcode(Opcode::LLVMLoad)
                        .is_some_and(|it| it.operand(0) == step.operand(1))
                };
                self.shared_loops_around(step).next().is_none()
                    && !parts.contains(&step.operand(1))
                    && total.is_some_and(|total| summands(total).into_iter().any(is_earlier_total))
            }
            _ if update_of(step).is_none() => false,
            _ if is_in_body => {
                step.operands().filter(|it| parts.contains(it)).count() == 1
                    && summands(step).iter().any(|it| own.contains(it))
            }
            _ => {
                let is_stored = step.only_user().is_some_and(|it| it.opcode() == Opcode::LLVMStore);
                let is_total =
                    |it: Value<'ir>| is_stored && it.as_opcode(Opcode::LLVMLoad).is_some();
                matches!(summands(step)[..], [left, right] if left != right
                    && [left, right].into_iter().all(|it| is_part(it) || is_total(it)))
            }
        }
    }

    fn check_writes(&self, totals: &HashSet<Instruction<'ir>>) -> Legal<()> {
        // For each local array: the shared loops that touch it, and whether one of them writes it.
        let mut locals: HashMap<Value, (HashSet<Option<LoopId>>, bool)> = HashMap::new();
        for instruction in self.flow.instructions() {
            let around = self.shared_loops_around(instruction).next();
            for touch in touches(instruction) {
                for root in roots(instruction.function().module(), touch.address) {
                    if root.is_alloca() {
                        let (loops, is_written) = locals.entry(root).or_default();
                        loops.insert(around);
                        *is_written |= touch.is_write && around.is_some();
                        require(!totals.contains(&instruction), CARRIES)?;
                    } else if touch.is_write && !totals.contains(&instruction) {
                        require(
                            self.is_in_body(instruction),
                            "it writes outside the loop that its teams and threads share",
                        )?;
                    }
                }
            }
        }
        require(locals.values().all(|(loops, is_written)| !is_written || loops.len() == 1), CARRIES)
    }

    fn check_atomics(&self) -> Legal<()> {
        use AtomicUpdate::*;
        let mut kinds = HashSet::new();
        for atomic in
            self.flow.instructions().filter(|it| it.is_atomic() && !self.levels.is_empty())
        {
            let kind =
                match atomic.relaxed_update().filter(|_| atomic.is_unused()).ok_or(ORDER_SHOWS)? {
                    LLVMAtomicRMWBinOpAdd | LLVMAtomicRMWBinOpSub => LLVMAtomicRMWBinOpAdd,
                    LLVMAtomicRMWBinOpFAdd | LLVMAtomicRMWBinOpFSub => {
                        require(self.may_round, ROUNDS).map(|()| LLVMAtomicRMWBinOpFAdd)?
                    }
                    kind @ (LLVMAtomicRMWBinOpAnd
                    | LLVMAtomicRMWBinOpOr
                    | LLVMAtomicRMWBinOpXor
                    | LLVMAtomicRMWBinOpMax
                    | LLVMAtomicRMWBinOpMin
                    | LLVMAtomicRMWBinOpUMax
                    | LLVMAtomicRMWBinOpUMin) => kind,
                    _ => return Err(ORDER_SHOWS.into()),
                };
            kinds.insert(kind as u32);
        }
        require(kinds.len() <= 1, ORDER_SHOWS)
    }
}
