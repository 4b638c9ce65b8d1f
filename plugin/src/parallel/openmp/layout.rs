//! Who runs each part of a sketch: the worksharing loops, the sections of one thread, and the
//! rest, which every thread runs alike.

use super::markers::{Marker, sharing_of};
use super::runtime::{Sharing, holds_construct, is_construct};
use super::{UNFAMILIAR, Verdict, require};
use crate::analysis::flow::{Flow, LoopId, closure, next_instructions};
use auspex_llvm::{Block, Function, Instruction, Predicate, Value};
use std::collections::HashMap;

#[derive(Clone, Copy, PartialEq)]
pub struct Parallel<'ir> {
    pub id: LoopId,
    /// Counts from zero in steps of one, whatever the source's loop does.
    pub index: Value<'ir>,
    pub start: Instruction<'ir>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Part<'ir> {
    Loop(Parallel<'ir>),
    /// For the one thread on which this marker is true: `master`, `single` or `lastprivate`.
    Section(Instruction<'ir>),
    Common,
}

pub struct Layout<'ir> {
    pub function: Function<'ir>,
    pub flow: Flow<'ir>,
    pub loops: Vec<Parallel<'ir>>,
    parts: HashMap<Block<'ir>, Part<'ir>>,
}

impl<'ir> Parallel<'ir> {
    pub fn last_index(self) -> Value<'ir> {
        self.start.operand(1)
    }

    pub fn is_signed(self) -> bool {
        !self.start.operand(2).is_zero()
    }

    pub fn sharing(self) -> Sharing {
        sharing_of(self.start)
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
        require(!flow.instructions().any(is_construct), UNFAMILIAR)?;
        require(!holds_construct(function), "a recursive or huge callee holds a construct")?;

        let starts = flow.instructions().filter(|&it| Marker::of(it) == Some(Marker::Start));
        let loops = starts.map(|start| parallel(&flow, start)).collect::<Verdict<Vec<_>>>()?;
        require(!loops.is_empty(), "its loop never runs")?;
        let mut layout = Layout { function, flow, loops, parts: HashMap::new() };
        layout.parts = layout.find_parts();
        let is_misplaced = |instruction: Instruction<'ir>| {
            let is_for_team = matches!(
                Marker::of(instruction),
                Some(Marker::Start | Marker::Barrier | Marker::Master | Marker::Single)
            );
            is_for_team && layout.part(instruction.block()) != Part::Common
        };
        require(!layout.live_instructions().any(is_misplaced), UNFAMILIAR)?;
        Ok(layout)
    }

    fn find_parts(&self) -> HashMap<Block<'ir>, Part<'ir>> {
        let is_flag = |it: &Instruction| {
            matches!(Marker::of(*it), Some(Marker::Master | Marker::Single | Marker::IsLast))
        };
        let flags = self.flow.instructions().filter(is_flag);
        let heads: HashMap<Block, Instruction> =
            flags.flat_map(|flag| self.taken_on(flag).map(move |head| (head, flag))).collect();
        let mut parts = HashMap::new();
        for &block in &self.flow.blocks {
            let above = self.flow.immediate_dominator(block).and_then(|it| parts.get(&it).copied());
            let holds = |it: &&Parallel<'ir>| self.flow.contains(it.id, block);
            let part = match (self.loops.iter().find(holds), above) {
                (Some(&parallel), _) => Part::Loop(parallel),
                (_, Some(section @ Part::Section(_))) => section,
                _ => heads.get(&block).map_or(Part::Common, |&flag| Part::Section(flag)),
            };
            parts.insert(block, part);
        }
        parts
    }

    /// The blocks that are entered only where `flag` is true.
    fn taken_on(&self, flag: Instruction<'ir>) -> impl Iterator<Item = Block<'ir>> {
        let tests = self.users(*flag).filter(|it| it.operands().nth(1).is_some_and(Value::is_zero));
        let sides = tests.filter_map(|test| match test.predicate()? {
            Predicate::LLVMIntNE => Some((test, 0)),
            Predicate::LLVMIntEQ => Some((test, 1)),
            _ => None,
        });
        let taken = sides.flat_map(|(test, side)| {
            let branches = self.users(*test).filter(|user| user.condition().is_some());
            branches.filter_map(move |branch| branch.block().successors().nth(side))
        });
        taken.filter(|&block| self.ways_into(block).count() == 1)
    }

    fn ways_into(&self, block: Block<'ir>) -> impl Iterator<Item = Block<'ir>> {
        self.flow.predecessors(block).filter(move |&from| !self.flow.dominates(block, from))
    }

    /// Whether this is the branch into a section.
    pub fn enters_section(&self, branch: Instruction<'ir>, flag: Instruction<'ir>) -> bool {
        let from = |head| self.ways_into(head).next().map(Block::terminator);
        self.taken_on(flag).any(|head| from(head) == Some(branch))
    }

    pub fn part(&self, block: Block<'ir>) -> Part<'ir> {
        self.parts.get(&block).copied().unwrap_or(Part::Common)
    }

    pub fn parallel_around(&self, block: Block<'ir>) -> Option<Parallel<'ir>> {
        if let Part::Loop(parallel) = self.part(block) { Some(parallel) } else { None }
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
        parallel.is_last().is_some_and(|flag| self.part(block) == Part::Section(flag))
    }

    /// The markers that a thread may get to from this one, without waiting for the team.
    pub fn before_barrier(&self, from: Instruction<'ir>) -> impl Iterator<Item = Marker> {
        let next = |at| match Marker::of(at) {
            Some(Marker::Barrier) => Vec::new(),
            _ => next_instructions(at),
        };
        closure(next(from), next).into_iter().filter_map(Marker::of)
    }

    /// Whether the team waits at a barrier in every pass of a common loop.
    pub fn waits_in(&self, id: LoopId) -> bool {
        let certain = self.flow[id].blocks.iter().filter(|&&it| self.flow.always_runs(id, it));
        let mut code = certain.flat_map(|block| block.instructions());
        code.any(|it| Marker::of(it) == Some(Marker::Barrier))
    }
}

fn parallel<'ir>(flow: &Flow<'ir>, start: Instruction<'ir>) -> Verdict<Parallel<'ir>> {
    require(!flow.is_doomed(start.block()), "it ends only with the program")?;
    require(start.operand(0).is_zero(), "its bounds come from a distribute loop")?;
    let is_index = |user: &Value<'ir>| flow.first_value(*user) == Some(*start);
    let index = start.users().find(is_index).ok_or("its loop does nothing")?;
    let id = flow.carrier(index).ok_or(UNFAMILIAR)?;
    let is_plain = flow[id].parent == flow.loop_of(start.block())
        && flow.exits(id).all(|exit| exit == flow[id].header);
    require(is_plain, UNFAMILIAR).map(|()| Parallel { id, index, start })
}
