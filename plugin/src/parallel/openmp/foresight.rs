//! Which values of a region a guard can compute before it starts, without any risk of a trap.
//!
//! A guard reads only what the region is certain to read, under conditions which the guard tests
//! first, and only if the region cannot have written it by then.

use super::independence;
use super::layout::{Layout, Parallel};
use super::library::{Known, known, may_report};
use super::memory::Memory;
use super::premise::Premise;
use crate::analysis::flow::{LoopId, closure};
use crate::analysis::graph::with_callees;
use crate::analysis::slope::{Slope, Slopes};
use auspex_llvm::{Block, Function, Instruction, Opcode, Value};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;

/// A guard has to be cheap, so deeper expressions count as unknown.
const MAX_DEPTH: u32 = 40;

/// From the most to the least dependable.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Sight {
    /// Just what the region will compute at the same index.
    Exact,
    /// The same, but it depends on an inner loop's counter, so it is exact only at the start.
    ExactAtFirst,
    /// Good enough for an estimate. No address or condition is made from it.
    Likely,
    Unknown,
}

/// Branch conditions, each with the value that it must have.
pub type Conditions<'ir> = Vec<(Value<'ir>, bool)>;

/// How a guard may make a load of the region's.
#[derive(Clone)]
pub enum Reading<'ir> {
    /// At any time, as the value is a constant or in the caller's own variable.
    AtHand,
    /// Where the region would.
    IfReached,
    /// Only as the first iteration does, since a later one may find it overwritten.
    AtFirst,
    /// Where the region would, once a test has shown that the loop writes elsewhere.
    IfUnwritten(Premise<'ir>),
}

pub struct Foresight<'a, 'ir> {
    layout: &'a Layout<'ir>,
    slopes: &'a Slopes<'a, 'ir>,
    memory: &'a Memory<'a, 'ir>,
    /// False where a choice must not depend on where the arrays lie.
    compares_addresses: bool,
    found: RefCell<HashMap<Value<'ir>, Sight>>,
    readings: RefCell<HashMap<Instruction<'ir>, Reading<'ir>>>,
    depth: Cell<u32>,
}

impl<'a, 'ir> Foresight<'a, 'ir> {
    pub fn new(
        memory: &'a Memory<'a, 'ir>,
        slopes: &'a Slopes<'a, 'ir>,
        compares_addresses: bool,
    ) -> Self {
        let (layout, (found, readings, depth)) = (memory.layout, Default::default());
        Foresight { layout, slopes, memory, compares_addresses, found, readings, depth }
    }

    pub fn can_tell(&self, value: Value<'ir>) -> bool {
        self.sight(value) != Sight::Unknown
    }

    pub fn can_test(&self, premise: &Premise<'ir>) -> bool {
        let inputs = premise.inputs().chain([premise.parallel.last_index()]);
        premise.clauses.is_empty() || self.worst(inputs) == Sight::Exact
    }

    /// Of a load that it can tell.
    pub fn reading(&self, load: Instruction<'ir>) -> Reading<'ir> {
        self.readings.borrow()[&load].clone()
    }

    fn sight(&self, value: Value<'ir>) -> Sight {
        if let Some(&sight) = self.found.borrow().get(&value) {
            return sight;
        }
        let is_plain =
            (1..=64).contains(&value.integer_bits()) || value.type_of().is_plain_pointer();
        if !is_plain || self.depth.get() >= MAX_DEPTH {
            return Sight::Unknown;
        }
        self.found.borrow_mut().insert(value, Sight::Unknown);
        self.depth.update(|depth| depth + 1);
        let sight = self.derive(value);
        self.depth.update(|depth| depth - 1);
        self.found.borrow_mut().insert(value, sight);
        sight
    }

    fn worst(&self, values: impl IntoIterator<Item = Value<'ir>>) -> Sight {
        let sights = values.into_iter().map(|value| self.sight(value));
        sights.fold(Sight::Exact, |worst, sight| if sight > worst { sight } else { worst })
    }

    fn derive(&self, value: Value<'ir>) -> Sight {
        use Opcode::*;
        let exact_if = |holds| if holds { Sight::Exact } else { Sight::Unknown };
        if self.layout.loops.iter().any(|parallel| parallel.index == value) {
            return Sight::Exact;
        }
        if let Some(offset) = self.slopes.module.offset(value) {
            return self.worst(offset.terms.iter().map(|term| term.0).chain([offset.base]));
        }
        let Some(instruction) = value.as_instruction() else {
            let is_variable =
                value.as_symbol().is_some_and(|it| it.is_variable() && !it.name().is_empty());
            let mut captures =
                self.layout.function.parameters().skip(super::runtime::OUTLINED_CAPTURES);
            let is_number = value.is_integer() || (value.is_constant() && value.is_zero());
            return exact_if(is_number || is_variable || captures.any(|it| it == value));
        };
        match (instruction.opcode(), instruction.intrinsic_stem().unwrap_or_default()) {
            (LLVMPHI, _) => match self.slopes.induction(value) {
                Some(induction) => {
                    let steps = induction.step.terms.iter().map(|term| term.value);
                    match self.worst(steps.chain([induction.first])) {
                        Sight::Exact => Sight::ExactAtFirst,
                        sight => sight,
                    }
                }
                None => Sight::Unknown,
            },
            (LLVMLoad, _) => self.of_load(instruction),
            (_, b"smin" | b"smax" | b"umin" | b"umax") => self.worst(instruction.arguments()),
            (
                LLVMAdd | LLVMSub | LLVMMul | LLVMSDiv | LLVMUDiv | LLVMSRem | LLVMURem | LLVMShl
                | LLVMLShr | LLVMAShr | LLVMAnd | LLVMOr | LLVMXor | LLVMSExt | LLVMZExt
                | LLVMTrunc | LLVMPtrToInt | LLVMFreeze | LLVMICmp | LLVMSelect,
                _,
            ) => self.worst(value.operands()),
            _ => Sight::Unknown,
        }
    }

    fn of_load(&self, load: Instruction<'ir>) -> Sight {
        let (address, around) = (load.operand(0), self.memory.loop_of(load));
        let is_flat = around.is_none_or(|it| self.slopes.of(address, it.id) == Slope::Flat);
        let is_addressed = self.sight(address) == Sight::Exact && !load.is_atomic();
        let Some(reading) = is_addressed.then(|| self.choose_reading(load, is_flat)).flatten()
        else {
            return Sight::Unknown;
        };
        let is_exact = is_flat && matches!(reading, Reading::AtHand | Reading::IfReached);
        self.readings.borrow_mut().insert(load, reading);
        if is_exact { Sight::Exact } else { Sight::Likely }
    }

    fn choose_reading(&self, load: Instruction<'ir>, is_flat: bool) -> Option<Reading<'ir>> {
        let (memory, around) = (self.memory, self.memory.loop_of(load));
        let is_unwritten = memory.is_unwritten(load);
        if is_unwritten && memory.is_at_hand(load) {
            return Some(Reading::AtHand);
        }
        // Without the real count, a sample may be of an iteration that never runs.
        let is_counted = |it: Parallel<'ir>| self.sight(it.last_index()) == Sight::Exact;
        (around.is_none_or(is_counted) && self.conditions(load.block()).is_some()).then_some(())?;
        if is_unwritten {
            return Some(Reading::IfReached);
        }
        // In a later pass of a common loop, it may be anything.
        let runs_once = |it: Parallel<'ir>| self.layout.flow[it.id].parent.is_none();
        if is_flat && around.is_some_and(runs_once) && self.is_read_first(load)? {
            return Some(Reading::AtFirst);
        }
        let premise = independence::of_load(memory, load)?;
        (self.compares_addresses && self.can_test(&premise))
            .then_some(Reading::IfUnwritten(premise))
    }

    /// Whether no write that may change it can run before a load does for the first time.
    fn is_read_first(&self, load: Instruction<'ir>) -> Option<bool> {
        let (memory, flow) = (self.memory, &self.layout.flow);
        let before = |at: Block<'ir>| {
            let is_around = flow.loops_around(load.block()).any(|id| flow[id].header == at);
            flow.predecessors(at).filter(move |&from| !(is_around && flow.dominates(at, from)))
        };
        let earlier = closure(before(load.block()), before);
        let comes_first = |write: Instruction<'ir>| match write.block() == load.block() {
            true => memory.place(write) < memory.place(load),
            false => earlier.contains(&write.block()),
        };
        Some(!memory.writers(memory.read_by(load)?).any(|write| comes_first(write.instruction)))
    }

    /// Conditions under which `block` is certain to run, in the first iteration of each inner
    /// loop around it. The outermost come first.
    pub fn conditions(&self, mut block: Block<'ir>) -> Option<Conditions<'ir>> {
        let (flow, mut conditions) = (&self.layout.flow, Vec::new());
        (!may_not_return(block)).then_some(())?;
        while let Some(above) = flow.immediate_dominator(block) {
            // After a loop, its counter is no longer at its start.
            if flow.loop_of(above).is_some_and(|id| !flow.contains(id, block)) {
                let outermost =
                    flow.loops_around(above).take_while(|&id| !flow.contains(id, block));
                let header = flow[outermost.last()?].header;
                self.always_leads(header, block).then_some(())?;
                block = header;
                continue;
            }
            if !self.always_leads(above, block) {
                (!may_not_return(above)).then_some(())?;
                let branch = above.terminator().as_opcode(Opcode::LLVMBr)?;
                let condition = branch.condition().filter(|&it| self.is_testable(it, above))?;
                (flow.predecessors(block).filter(|&it| !flow.dominates(block, it)).eq([above]))
                    .then_some(())?;
                conditions.push((condition, above.successors().next() == Some(block)));
            }
            block = above;
        }
        conditions.reverse();
        Some(conditions)
    }

    /// The counters that a condition reads must be those of loops that have only just begun.
    fn is_testable(&self, condition: Value<'ir>, block: Block<'ir>) -> bool {
        let flow = &self.layout.flow;
        let inputs = |value: Value<'ir>| match value.as_instruction() {
            _ if flow.carrier(value).is_some() => flow.first_value(value).into_iter().collect(),
            Some(_) => value.operands().collect(),
            None => Vec::new(),
        };
        let is_running = |id: LoopId| flow.contains(id, block);
        self.sight(condition) <= Sight::ExactAtFirst
            && closure([condition], inputs)
                .into_iter()
                .filter_map(|it| flow.carrier(it))
                .all(is_running)
    }

    /// Whether a run at `from` gets to `to` before it ends, or starts another iteration of a loop
    /// around both.
    fn always_leads(&self, from: Block<'ir>, to: Block<'ir>) -> bool {
        let flow = &self.layout.flow;
        let shared = || flow.loops_around(from).filter(|&id| flow.contains(id, to));
        let is_stop = |at: Block<'ir>| {
            at.successors().len() == 0
                || may_not_return(at)
                || shared().any(|id| flow[id].latches.contains(&at))
        };
        let next = |at: Block<'ir>| match at {
            _ if at == to || is_stop(at) => Vec::new(),
            _ => at.successors().collect(),
        };
        closure([from], next).into_iter().all(|at| at == to || !is_stop(at))
    }
}

/// A callee that was not inlined may end the program.
fn may_not_return(block: Block) -> bool {
    let may_fail = |call: Instruction| known(call) == Some(Known::Fatal) || may_report(call);
    let callees = block.instructions().filter_map(Instruction::callee).filter(|it| it.is_defined());
    callees.flat_map(with_callees).flat_map(Function::instructions).any(may_fail)
}
