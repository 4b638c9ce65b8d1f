//! A function's control flow: the order of its blocks, their dominators, and its loops.

use auspex_llvm::{Block, Function, Instruction, Opcode, Value};
use std::collections::{HashMap, HashSet};
use std::iter::successors;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct LoopId(usize);

pub struct Loop<'ir> {
    pub header: Block<'ir>,
    pub latches: Vec<Block<'ir>>,
    pub parent: Option<LoopId>,
    /// With those of the loops inside it, in reverse post-order.
    pub blocks: Vec<Block<'ir>>,
}

pub struct Flow<'ir> {
    /// The reachable blocks, in reverse post-order.
    pub blocks: Vec<Block<'ir>>,
    /// False if some cycle has two ways in, and so is no loop.
    pub is_reducible: bool,
    places: HashMap<Block<'ir>, usize>,
    predecessors: Vec<Vec<usize>>,
    dominators: Vec<usize>,
    innermost: Vec<Option<LoopId>>,
    loops: Vec<Loop<'ir>>,
    returning: HashSet<usize>,
}

/// All that `next` leads to from `starts`, themselves included, in a fixed order.
pub fn closure<T: Copy + Eq + std::hash::Hash, Next: IntoIterator<Item = T>>(
    starts: impl IntoIterator<Item = T>,
    mut next: impl FnMut(T) -> Next,
) -> Vec<T> {
    let mut seen = HashSet::new();
    let mut found: Vec<T> = starts.into_iter().filter(|&start| seen.insert(start)).collect();
    let mut done = 0;
    while let Some(&item) = found.get(done) {
        found.extend(next(item).into_iter().filter(|&other| seen.insert(other)));
        done += 1;
    }
    found
}

pub fn reverse_post_order(function: Function) -> Vec<Block> {
    let entry = function.entry();
    let (mut order, mut seen) = (Vec::new(), HashSet::from([entry]));
    let mut stack = vec![(entry, entry.successors())];
    while let Some((block, rest)) = stack.last_mut() {
        match rest.find(|&next| seen.insert(next)) {
            Some(next) => stack.push((next, next.successors())),
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

/// Each block's immediate dominator, by iterating to a fixed point. The entry is its own.
fn dominators(predecessors: &[Vec<usize>]) -> Vec<usize> {
    const UNKNOWN: usize = usize::MAX;
    let mut found = vec![UNKNOWN; predecessors.len()];
    found[0] = 0;
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for block in 1..found.len() {
            let common = |mut left: usize, mut right: usize| {
                while left != right {
                    (left, right) = (found[left.max(right)], left.min(right));
                }
                left
            };
            let known = predecessors[block].iter().copied().filter(|&from| found[from] != UNKNOWN);
            let dominator = known.reduce(common).expect("a predecessor comes earlier");
            changed |= std::mem::replace(&mut found[block], dominator) != dominator;
        }
    }
    found
}

/// Each of `blocks` from which a run can return, with the first block that all such runs go on to.
pub fn post_dominators<'ir>(blocks: &[Block<'ir>]) -> Vec<(Block<'ir>, Block<'ir>)> {
    let returns = |block: &&Block| block.terminator().opcode() == Opcode::LLVMRet;
    let exits = blocks.iter().filter(returns).copied();
    // Each block follows one of its successors, which is all that `dominators` asks of an order.
    let order = closure(exits, Block::predecessors);
    // Place 0 is the caller.
    let places: HashMap<Block, usize> = order.iter().copied().zip(1..).collect();
    let onward = |block: &Block| match block.successors().len() {
        0 => vec![0],
        _ => block.successors().filter_map(|next| places.get(&next).copied()).collect(),
    };
    let found = dominators(&Vec::from_iter([vec![]].into_iter().chain(order.iter().map(onward))));
    let join = |(&block, &place): (_, &usize)| Some((block, order[place.checked_sub(1)?]));
    order.iter().zip(&found[1..]).filter_map(join).collect()
}

/// The instructions that may run straight after this one.
pub fn next_instructions(at: Instruction) -> Vec<Instruction> {
    match at.following().next() {
        Some(next) => vec![next],
        None => at.block().successors().flat_map(|to| to.instructions().next()).collect(),
    }
}

impl<'ir> Flow<'ir> {
    pub fn of(function: Function<'ir>) -> Self {
        let blocks = reverse_post_order(function);
        let places: HashMap<Block, usize> = blocks.iter().copied().zip(0..).collect();
        let mut predecessors = vec![Vec::new(); blocks.len()];
        for (place, block) in blocks.iter().enumerate() {
            block.successors().for_each(|next| predecessors[places[&next]].push(place));
        }
        let returns = |&place: &usize| blocks[place].terminator().opcode() == Opcode::LLVMRet;
        let returning = closure((0..blocks.len()).filter(returns), |at| predecessors[at].clone());
        let mut flow = Flow {
            is_reducible: true,
            dominators: dominators(&predecessors),
            innermost: vec![None; blocks.len()],
            loops: Vec::new(),
            returning: returning.into_iter().collect(),
            blocks,
            places,
            predecessors,
        };
        (0..flow.blocks.len()).for_each(|header| flow.add_loop_at(header));
        flow
    }

    /// Outer loops come first, so that inner ones overwrite their claim to a block.
    fn add_loop_at(&mut self, header: usize) {
        let behind = self.predecessors[header].iter().copied().filter(|&from| from >= header);
        let (latches, others): (Vec<usize>, Vec<usize>) =
            behind.partition(|&from| self.dominates(self.blocks[header], self.blocks[from]));
        self.is_reducible &= others.is_empty();
        if latches.is_empty() {
            return;
        }
        let before = |at: usize| if at == header { vec![] } else { self.predecessors[at].clone() };
        let mut members = closure(latches.iter().copied(), before);
        members.sort_unstable();
        let blocks = |places: &[usize]| places.iter().map(|&at| self.blocks[at]).collect();
        let (latches, blocks) = (blocks(&latches), blocks(&members));
        let (id, parent) = (LoopId(self.loops.len()), self.innermost[header]);
        self.loops.push(Loop { header: self.blocks[header], latches, parent, blocks });
        members.iter().for_each(|&at| self.innermost[at] = Some(id));
    }

    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'ir>> {
        self.blocks.iter().flat_map(|block| block.instructions())
    }

    pub fn predecessors(&self, block: Block<'ir>) -> impl Iterator<Item = Block<'ir>> {
        self.predecessors[self.places[&block]].iter().map(|&from| self.blocks[from])
    }

    pub fn immediate_dominator(&self, block: Block<'ir>) -> Option<Block<'ir>> {
        let place = *self.places.get(&block).filter(|&&place| place > 0)?;
        Some(self.blocks[self.dominators[place]])
    }

    pub fn dominates(&self, first: Block<'ir>, second: Block<'ir>) -> bool {
        successors(Some(second), |&block| self.immediate_dominator(block)).any(|at| at == first)
    }

    /// Whether no run that gets here returns, as after a failed assertion.
    pub fn is_doomed(&self, block: Block<'ir>) -> bool {
        self.places.get(&block).is_none_or(|place| !self.returning.contains(place))
    }

    /// Outer loops come before the loops inside them.
    pub fn loops(&self) -> impl Iterator<Item = LoopId> + use<> {
        (0..self.loops.len()).map(LoopId)
    }

    pub fn children(&self, parent: Option<LoopId>) -> impl Iterator<Item = LoopId> {
        self.loops().filter(move |&id| self[id].parent == parent)
    }

    pub fn loop_of(&self, block: Block<'ir>) -> Option<LoopId> {
        self.innermost[*self.places.get(&block)?]
    }

    /// The innermost first.
    pub fn loops_around(&self, block: Block<'ir>) -> impl Iterator<Item = LoopId> {
        successors(self.loop_of(block), |&id| self[id].parent)
    }

    pub fn contains(&self, id: LoopId, block: Block<'ir>) -> bool {
        self.loops_around(block).any(|around| around == id)
    }

    /// Whether every full iteration passes through `block`.
    pub fn always_runs(&self, id: LoopId, block: Block<'ir>) -> bool {
        self[id].latches.iter().all(|&latch| self.dominates(block, latch))
    }

    /// The loop whose iterations this `phi` carries a value between.
    pub fn carrier(&self, value: Value<'ir>) -> Option<LoopId> {
        let block = value.as_opcode(Opcode::LLVMPHI)?.block();
        self.loop_of(block).filter(|&id| self[id].header == block)
    }

    /// What a carried value is at first, if there is one answer.
    pub fn first_value(&self, carried: Value<'ir>) -> Option<Value<'ir>> {
        self.incoming_from(carried, false)
    }

    /// What a carried value is in the next iteration, if there is one answer.
    pub fn next_value(&self, carried: Value<'ir>) -> Option<Value<'ir>> {
        self.incoming_from(carried, true)
    }

    fn incoming_from(&self, carried: Value<'ir>, inside: bool) -> Option<Value<'ir>> {
        let (id, phi) = (self.carrier(carried)?, carried.as_instruction()?);
        let mut values = phi.incoming().filter(|&(_, from)| self.contains(id, from) == inside);
        let (first, _) = values.next()?;
        values.all(|(other, _)| other == first).then_some(first)
    }

    /// The blocks from which a run can leave the loop and go on.
    pub fn exits(&self, id: LoopId) -> impl Iterator<Item = Block<'ir>> {
        let leaves = move |next| !self.contains(id, next) && !self.is_doomed(next);
        self[id].blocks.iter().copied().filter(move |block| block.successors().any(leaves))
    }
}

impl<'ir> std::ops::Index<LoopId> for Flow<'ir> {
    type Output = Loop<'ir>;

    fn index(&self, id: LoopId) -> &Loop<'ir> {
        &self.loops[id.0]
    }
}
