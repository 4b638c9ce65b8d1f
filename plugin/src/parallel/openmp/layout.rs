//! The worksharing loops of a sketch, and the checks on how they lie.

use super::sketch::Marker;
use super::{UNFAMILIAR, Verdict, require};
use crate::analysis::flow::{Flow, LoopId, closure, next_instructions};
use auspex_llvm::{Block, Function, Instruction, Predicate, Value};

pub const OUTSIDE: &str = "each thread does work outside the worksharing loop";

#[derive(Clone, Copy)]
pub struct Parallel<'ir> {
    pub id: LoopId,
    /// Counts from zero in steps of one, whatever the source's loop does.
    pub index: Value<'ir>,
    pub start: Instruction<'ir>,
}

pub struct Layout<'ir> {
    pub function: Function<'ir>,
    pub flow: Flow<'ir>,
    pub loops: Vec<Parallel<'ir>>,
}

impl<'ir> Parallel<'ir> {
    pub fn last_index(self) -> Value<'ir> {
        self.start.operand(1)
    }

    pub fn is_signed(self) -> bool {
        !self.start.operand(2).is_zero()
    }

    pub fn is_last(self) -> Option<Instruction<'ir>> {
        let mut users = self.start.users().filter_map(Value::as_instruction);
        users.find(|&user| Marker::of(user) == Some(Marker::IsLast))
    }
}

impl<'ir> Layout<'ir> {
    pub fn of(function: Function<'ir>) -> Verdict<Self> {
        let flow = Flow::of(function);
        require(flow.is_reducible, "it jumps into a loop")?;
        let starts = flow.instructions().filter(|&it| Marker::of(it) == Some(Marker::Start));
        let loops = starts.map(|start| parallel(&flow, start)).collect::<Verdict<Vec<_>>>()?;
        require(!loops.is_empty(), "its loop never runs")?;
        let is_known = |id| loops.iter().any(|it| it.id == id) || flow.is_doomed(flow[id].header);
        require(flow.children(None).all(is_known), OUTSIDE)?;
        require(
            loops.iter().all(|parallel| waits_before_the_next(parallel.start)),
            "a nowait loop may rely on the next loop having the same static schedule",
        )?;
        Ok(Layout { function, flow, loops })
    }

    pub fn parallel_around(&self, block: Block<'ir>) -> Option<Parallel<'ir>> {
        let outermost = self.flow.loops_around(block).last()?;
        self.loops.iter().copied().find(|parallel| parallel.id == outermost)
    }

    /// The instructions that use `value`, except on the way to ending the program.
    pub fn users(&self, value: Value<'ir>) -> impl Iterator<Item = Instruction<'ir>> {
        let users = value.users().filter_map(Value::as_instruction);
        users.filter(|user| !self.flow.is_doomed(user.block()))
    }

    pub fn live_instructions(&self) -> impl Iterator<Item = Instruction<'ir>> {
        self.flow.instructions().filter(|it| !self.flow.is_doomed(it.block()))
    }

    /// Whether only the thread that ran the loop's last iteration gets to `block`.
    pub fn is_for_last_thread(&self, parallel: Parallel<'ir>, block: Block<'ir>) -> bool {
        let tests = parallel.is_last().into_iter().flat_map(|flag| self.users(*flag));
        let branches = tests.filter(|test| test.operands().nth(1).is_some_and(Value::is_zero));
        branches.into_iter().any(|test| {
            let side = match test.predicate() {
                Some(Predicate::LLVMIntNE) => 0,
                Some(Predicate::LLVMIntEQ) => 1,
                _ => return false,
            };
            let branches = self.users(*test).filter(|user| user.condition().is_some());
            branches.filter_map(|branch| branch.block().successors().nth(side)).any(|taken| {
                self.flow.predecessors(taken).count() == 1 && self.flow.dominates(taken, block)
            })
        })
    }
}

fn parallel<'ir>(flow: &Flow<'ir>, start: Instruction<'ir>) -> Verdict<Parallel<'ir>> {
    require(flow.loop_of(start.block()).is_none(), OUTSIDE)?;
    require(start.operand(0).is_zero(), "its bounds come from a distribute loop")?;
    let is_index = |user: &Value<'ir>| flow.first_value(*user) == Some(*start);
    let index = start.users().find(is_index).ok_or("its loop does nothing")?;
    let id = flow.carrier(index).ok_or(UNFAMILIAR)?;
    let is_plain = flow[id].parent.is_none() && flow.exits(id).all(|exit| exit == flow[id].header);
    require(is_plain, UNFAMILIAR).map(|()| Parallel { id, index, start })
}

fn waits_before_the_next(start: Instruction) -> bool {
    let next = |at| match Marker::of(at) {
        Some(Marker::Barrier) => Vec::new(),
        _ => next_instructions(at),
    };
    closure(next(start), next).into_iter().all(|it| Marker::of(it) != Some(Marker::Start))
}
