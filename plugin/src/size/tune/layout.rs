//! A function as one line of instructions. Blocks are mostly in source order, where a loop is an
//! interval, and that is near enough for features.

use crate::analysis::bytes;
use auspex_llvm::{Block, Function, Instruction, Value};
use rustc_hash::FxHashMap;
use std::ops::Range;

pub struct Layout<'ir> {
    /// Without markers.
    pub instructions: Vec<Instruction<'ir>>,
    places: FxHashMap<Value<'ir>, usize>,
    blocks: FxHashMap<Block<'ir>, Range<usize>>,
    /// In the order of their heads.
    pub loops: Vec<(Block<'ir>, Range<usize>)>,
    /// For each instruction, the innermost of `loops` around it.
    innermost: Vec<Option<usize>>,
    pub loop_depth: usize,
}

impl<'ir> Layout<'ir> {
    pub fn of(function: Function<'ir>) -> Layout<'ir> {
        let (mut instructions, mut blocks) = (Vec::new(), FxHashMap::default());
        let mut loop_ends = FxHashMap::default();
        for block in function.blocks() {
            let start = instructions.len();
            instructions.extend(block.instructions().filter(|&it| !bytes::is_marker(it)));
            blocks.insert(block, start..instructions.len());
            let heads = block.successors().filter(|target| blocks.contains_key(target));
            loop_ends.extend(heads.map(|head| (head, instructions.len())));
        }
        let interval = |head| Some((head, blocks[&head].start..*loop_ends.get(&head)?));
        let loops: Vec<_> = function.blocks().filter_map(interval).collect();

        let (mut open, mut next, mut loop_depth) = (Vec::<usize>::new(), 0, 0);
        let mut around = |place: usize| {
            while open.pop_if(|index| loops[*index].1.end <= place).is_some() {}
            if loops.get(next).is_some_and(|(_, interval)| interval.start == place) {
                open.push(next);
                next += 1;
            }
            loop_depth = loop_depth.max(open.len());
            open.last().copied()
        };
        let innermost = (0..instructions.len()).map(&mut around).collect();
        let places = instructions.iter().map(|it| **it).zip(0..).collect();
        Layout { instructions, places, blocks, loops, innermost, loop_depth }
    }

    pub fn place(&self, value: Value<'ir>) -> Option<usize> {
        self.places.get(&value).copied()
    }

    pub fn span(&self, block: Block<'ir>) -> Range<usize> {
        self.blocks[&block].clone()
    }

    pub fn loop_around(&self, place: usize) -> Option<&Range<usize>> {
        self.innermost[place].map(|index| &self.loops[index].1)
    }

    /// Where a value is last needed. One that enters a loop is needed to the end of it.
    pub fn last_need(&self, value: Value<'ir>, born: usize) -> usize {
        let need = |place: usize| match self.loop_around(place) {
            Some(interval) if born < interval.start => interval.end - 1,
            _ => place,
        };
        value.users().filter_map(|user| self.place(user)).map(need).fold(born, usize::max)
    }
}
