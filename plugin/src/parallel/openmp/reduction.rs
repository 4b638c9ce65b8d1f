//! Recognises a variable that is only accumulated, so that its result does not depend on which
//! thread runs which iteration.

use super::layout::{Layout, Parallel, Part};
use super::markers::Marker;
use super::{Verdict, require};
use crate::analysis::flow::closure;
use auspex_llvm::{AtomicUpdate, Instruction, Opcode, Predicate, RealPredicate, Value};
use std::collections::HashSet;

const CARRIED: &str = "a private variable keeps a value from one iteration to the next, \
    and is not only accumulated by its reduction";

const FLOAT_ORDER: &str = "it accumulates floating-point values, and a new order would round \
    differently (allow that with AUSPEX_REASSOCIATE=1)";

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Add,
    Multiply,
    And,
    Or,
    Xor,
    Least { unsigned: bool },
    Greatest { unsigned: bool },
}

pub struct Reduction<'ir> {
    /// All that computes it, from the `phi` that carries it to the stores that publish it.
    pub members: Vec<Instruction<'ir>>,
    /// Whether its bits depend on the order, which the user has not given up.
    pub depends_on_order: bool,
}

pub fn chain<'ir>(
    layout: &Layout<'ir>,
    carried: Instruction<'ir>,
    reassociate: bool,
) -> Verdict<Reduction<'ir>> {
    let members = closure([carried], |member| layout.users(*member).collect::<Vec<_>>());
    let chain = Chain { layout, values: members.iter().map(|member| **member).collect() };
    let mut operations = Vec::new();
    for &member in &members {
        operations.extend(chain.step(member).ok_or(CARRIED)?.map(|step| (member, step)));
    }
    let &(_, operation) = operations.first().ok_or(CARRIED)?;
    let is_sound = operations.iter().all(|&(_, other)| other == operation)
        && members.iter().all(|&member| chain.starts_afresh(member, operation))
        && layout.loops.iter().all(|&parallel| chain.is_one_variable_in(parallel));
    require(is_sound, CARRIED)?;

    let is_real = |member: Instruction| member.integer_bits() == 0;
    // Where threads take iterations on demand, stock too may give them all to a few.
    let is_fixed = |member: Instruction<'ir>| {
        layout.parallel_around(member.block()).is_some_and(|it| it.sharing().is_predictable())
    };
    let keeps_result = |&(member, _): &(Instruction<'ir>, Operation)| {
        let test = member.operands().next().and_then(|it| it.as_opcode(Opcode::LLVMFCmp));
        !is_real(member)
            || member.may_reassociate()
            || test.is_some_and(Instruction::may_reassociate)
            || !is_fixed(member)
    };
    require(reassociate || operations.iter().all(keeps_result), FLOAT_ORDER)?;
    Ok(Reduction { members, depends_on_order: is_real(carried) && !reassociate })
}

struct Chain<'a, 'ir> {
    layout: &'a Layout<'ir>,
    values: HashSet<Value<'ir>>,
}

impl<'ir> Chain<'_, 'ir> {
    fn holds(&self, value: Value<'ir>) -> bool {
        self.values.contains(&value)
    }

    /// What `member` does to the running value: an operation, or nothing. None if it is no step.
    fn step(&self, member: Instruction<'ir>) -> Option<Option<Operation>> {
        use Opcode::*;
        let passes = match member.opcode() {
            _ if matches!(self.layout.part(member.block()), Part::Section(_)) => false,
            LLVMPHI | LLVMFPExt | LLVMFPTrunc => true,
            LLVMICmp | LLVMFCmp => self.layout.users(*member).all(|it| extremum(it).is_some()),
            LLVMSelect if !self.holds(member.operand(0)) => {
                self.holds(member.operand(1)) && self.holds(member.operand(2))
            }
            LLVMStore => is_in_combiner(self.layout, member) && self.combines(member),
            LLVMAtomicRMW => {
                let is_published = self.layout.part(member.block()) == Part::Common
                    && member.is_unused()
                    && !self.holds(member.operand(0));
                return atomic_operation(member).filter(|_| is_published).map(Some);
            }
            _ => {
                let (operation, [left, right]) = operation(member)?;
                let (running, other) = if self.holds(left) { (left, right) } else { (right, left) };
                let is_subtracted = matches!(member.opcode(), LLVMSub | LLVMFSub)
                    && (running != left || is_in_combiner(self.layout, member));
                let inputs = member.operands().filter(|&operand| self.holds(operand)).count();
                let is_own_input = inputs == if member.opcode() == LLVMSelect { 2 } else { 1 };
                let is_placed = self.layout.parallel_around(member.block()).is_some()
                    || (is_in_combiner(self.layout, member)
                        && self.is_only_published(member, other));
                let is_step = self.holds(running) && is_own_input && !is_subtracted && is_placed;
                return is_step.then_some(Some(operation));
            }
        };
        passes.then_some(None)
    }

    /// Whether each iteration starts from just what the one before left. With two variables, or
    /// the result of an earlier loop, it matters where a thread's iterations begin and end.
    fn is_one_variable_in(&self, parallel: Parallel<'ir>) -> bool {
        let flow = &self.layout.flow;
        let is_inside = |value: Value<'ir>| {
            value.as_instruction().is_some_and(|it| flow.contains(parallel.id, it.block()))
        };
        let is_carried = |value: Value<'ir>| flow.carrier(value) == Some(parallel.id);
        let takes_from_outside = |member: Value<'ir>| match is_carried(member) {
            true => !flow.next_value(member).is_some_and(is_inside),
            false => member.operands().any(|input| self.holds(input) && !is_inside(input)),
        };
        let members = || self.values.iter().copied().filter(|&member| is_inside(member));
        members().filter(|&member| is_carried(member)).count() <= 1
            && !members().any(takes_from_outside)
    }

    fn is_only_published(&self, combined: Instruction<'ir>, other: Value<'ir>) -> bool {
        other.as_opcode(Opcode::LLVMLoad).is_some()
            && self.layout.users(*combined).all(|user| user.opcode() == Opcode::LLVMStore)
    }

    /// Whether a store is `*shared = *shared OP running`.
    fn combines(&self, store: Instruction<'ir>) -> bool {
        let (stored, shared) = (store.operand(0), store.operand(1));
        let reads_shared = |input: &Value| {
            input.as_opcode(Opcode::LLVMLoad).map(|it| it.operand(0)) == Some(shared)
        };
        let inputs = stored.as_instruction().and_then(operation);
        !self.holds(shared) && inputs.is_some_and(|(_, inputs)| inputs.iter().any(reads_shared))
    }

    /// Other values may enter only before a loop, and must not count the threads.
    fn starts_afresh(&self, member: Instruction<'ir>, operation: Operation) -> bool {
        let is_neutral = |value: Value| match operation {
            Operation::Add | Operation::Xor => value.is_zero() || value.as_f64() == Some(0.0),
            Operation::Multiply => value.as_i64() == Some(1) || value.as_f64() == Some(1.0),
            _ => true,
        };
        member.opcode() != Opcode::LLVMPHI
            || member.incoming().all(|(value, from)| {
                self.holds(value)
                    || (self.layout.parallel_around(from).is_none() && is_neutral(value))
            })
    }
}

/// Where one thread at a time adds to the shared variable: between the runtime's two calls for a
/// reduction, or in a critical section that every thread runs.
pub fn is_in_combiner<'ir>(layout: &Layout<'ir>, instruction: Instruction<'ir>) -> bool {
    let end = instruction.following().find_map(Marker::of);
    matches!(end, Some(Marker::EndReduce | Marker::EndCritical))
        && layout.part(instruction.block()) == Part::Common
}

fn atomic_operation(update: Instruction) -> Option<Operation> {
    use AtomicUpdate::*;
    match update.relaxed_update()? {
        LLVMAtomicRMWBinOpAdd | LLVMAtomicRMWBinOpFAdd => Some(Operation::Add),
        LLVMAtomicRMWBinOpAnd => Some(Operation::And),
        LLVMAtomicRMWBinOpOr => Some(Operation::Or),
        LLVMAtomicRMWBinOpXor => Some(Operation::Xor),
        _ => None,
    }
}

fn operation(instruction: Instruction) -> Option<(Operation, [Value; 2])> {
    use Opcode::*;
    let operation = match (instruction.opcode(), instruction.intrinsic_stem().unwrap_or_default()) {
        (LLVMSelect, _) => {
            return Some((extremum(instruction)?, [1, 2].map(|arm| instruction.operand(arm))));
        }
        // Only the addend can be the running value.
        (_, b"fmuladd" | b"fma") => return Some((Operation::Add, [instruction.operand(2); 2])),
        (LLVMAdd | LLVMSub | LLVMFAdd | LLVMFSub, _) => Operation::Add,
        (LLVMMul | LLVMFMul, _) => Operation::Multiply,
        (LLVMAnd, _) => Operation::And,
        (LLVMOr, _) => Operation::Or,
        (LLVMXor, _) => Operation::Xor,
        (_, stem @ (b"smin" | b"umin" | b"minnum")) => {
            Operation::Least { unsigned: stem[0] == b'u' }
        }
        (_, stem @ (b"smax" | b"umax" | b"maxnum")) => {
            Operation::Greatest { unsigned: stem[0] == b'u' }
        }
        _ => return None,
    };
    Some((operation, [0, 1].map(|input| instruction.operand(input))))
}

/// A `select` that gives the lesser or the greater of the two values that it compares.
fn extremum(select: Instruction) -> Option<Operation> {
    use {Predicate::*, RealPredicate::*};
    let test = select.as_opcode(Opcode::LLVMSelect)?.operand(0).as_instruction()?;
    let (is_less, unsigned) = match (test.predicate(), test.real_predicate()) {
        (Some(LLVMIntSLT | LLVMIntSLE), _) | (_, Some(LLVMRealOLT | LLVMRealOLE)) => (true, false),
        (Some(LLVMIntSGT | LLVMIntSGE), _) | (_, Some(LLVMRealOGT | LLVMRealOGE)) => (false, false),
        (_, Some(LLVMRealULT | LLVMRealULE)) => (true, false),
        (_, Some(LLVMRealUGT | LLVMRealUGE)) => (false, false),
        (Some(LLVMIntULT | LLVMIntULE), _) => (true, true),
        (Some(LLVMIntUGT | LLVMIntUGE), _) => (false, true),
        _ => return None,
    };
    let (compared, arms) =
        ((test.operand(0), test.operand(1)), (select.operand(1), select.operand(2)));
    let takes_lesser = match arms {
        _ if arms == compared => is_less,
        (then, otherwise) if (otherwise, then) == compared => !is_less,
        _ => return None,
    };
    Some(if takes_lesser {
        Operation::Least { unsigned }
    } else {
        Operation::Greatest { unsigned }
    })
}
