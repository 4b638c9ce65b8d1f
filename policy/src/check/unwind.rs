//! What an unwinder believes at each instruction.

use super::listing::{Block, Listing, Note};
use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq)]
pub struct Rules {
    /// The top of the frame is this far above that register.
    pub base: String,
    pub size: i64,
    pub saved: BTreeMap<String, i64>,
    /// The last rule of any other kind.
    other: Option<u32>,
}

impl Rules {
    pub fn on_entry(stack_pointer: &str, size: i64) -> Rules {
        Rules { base: stack_pointer.into(), size, saved: BTreeMap::new(), other: None }
    }

    pub fn apply(&mut self, note: &Note) {
        match note {
            Note::Frame(base, size) => (self.base, self.size) = (base.clone(), *size),
            Note::Base(base) => self.base.clone_from(base),
            Note::Size(size) => self.size = *size,
            Note::Grow(bytes) => self.size += bytes,
            Note::Saved(register, offset) => drop(self.saved.insert(register.clone(), *offset)),
            Note::Restored(register) => drop(self.saved.remove(register)),
            Note::Other(index) => self.other = Some(*index),
        }
    }

    pub fn after(mut self, block: &Block) -> Rules {
        block.instructions.iter().flat_map(|it| &it.note).for_each(|note| self.apply(note));
        self
    }

    /// At the start of each block. A later pass of LLVM makes the notes agree with the flow of control.
    pub fn along_edges(&self, function: &Listing) -> Vec<Rules> {
        let mut starts = vec![None; function.blocks.len()];
        let mut waiting = vec![(0, self.clone())];
        while let Some((index, rules)) = waiting.pop() {
            if starts[index].is_none() {
                let (block, start) = (&function.blocks[index], rules.clone());
                let end = rules.after(block);
                starts[index] = Some(start);
                waiting.extend(block.successors.iter().map(|&next| (next, end.clone())));
            }
        }
        starts.into_iter().map(|rules| rules.unwrap_or_else(|| self.clone())).collect()
    }

    /// At the start of one block of code that is entered at many, where only the order counts.
    pub fn down_to(&self, function: &Listing, block: usize) -> Rules {
        function.blocks[..block].iter().fold(self.clone(), Rules::after)
    }
}
