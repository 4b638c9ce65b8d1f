//! Legality of a thread's own memory, such as an array on its stack.
//!
//! Common code fills it alike on every thread. Once a loop or a section writes it, it differs, and
//! has to be scratch space: unset when that part starts, and used nowhere else.

use super::layout::{Layout, Part};
use super::library::{Known, known};
use super::runtime::Sharing;
use super::{Verdict, require};
use crate::analysis::flow::closure;
use auspex_llvm::{Block, Instruction, Opcode, Value};
use std::collections::HashSet;

#[derive(Default)]
pub struct Private<'ir> {
    pub pointers: HashSet<Value<'ir>>,
    /// Whether some scratch space lasts from one iteration to the next.
    pub needs_blocks: bool,
}

pub fn check<'ir>(layout: &Layout<'ir>) -> Verdict<Private<'ir>> {
    let is_variable = |it: &Instruction<'ir>| match known(*it) {
        Some(Known::Allocate) => layout.part(it.block()) == Part::Common,
        _ => it.opcode() == Opcode::LLVMAlloca,
    };
    let mut private = Private::default();
    for variable in layout.live_instructions().filter(is_variable) {
        private.add(layout, variable)?;
    }
    Ok(private)
}

impl<'ir> Private<'ir> {
    fn add(&mut self, layout: &Layout<'ir>, variable: Instruction<'ir>) -> Verdict<()> {
        use Opcode::*;
        let derives =
            |user: &Instruction| matches!(user.opcode(), LLVMGetElementPtr | LLVMPHI | LLVMSelect);
        let pointers = closure([*variable], |at| {
            layout.users(at).filter(derives).map(|it| *it).collect::<Vec<_>>()
        });
        let (mut readers, mut writers) = (Vec::new(), Vec::new());
        for &pointer in &pointers {
            for user in layout.users(pointer).filter(|user| !derives(user)) {
                let part = layout.part(user.block());
                match (user.opcode(), known(user)) {
                    (LLVMICmp, _) | (_, Some(Known::Note | Known::Release)) => {}
                    (LLVMLoad, _) | (_, Some(Known::Scan)) => readers.push(part),
                    (_, Some(Known::Fill)) if user.operand(0) != pointer => readers.push(part),
                    (LLVMStore, _) if user.operand(0) != pointer => writers.push(part),
                    (_, Some(Known::Fill | Known::Quick | Known::Slow | Known::Service)) => {
                        writers.push(part)
                    }
                    _ if user.callee().is_some_and(|it| it.is_defined()) => writers.push(part),
                    _ => return Err("the address of a private variable is kept".into()),
                }
            }
        }
        self.pointers.extend(pointers);

        let is_birth = |user: &Instruction| user.callee_name().starts_with(b"llvm.lifetime.start");
        let mut births: Vec<Block> =
            layout.users(*variable).filter(is_birth).map(Instruction::block).collect();
        if births.is_empty() {
            births.push(variable.block());
        }
        let is_fresh = births.iter().all(|&birth| layout.part(birth) != Part::Common);
        let Some(&owner) = writers.iter().find(|&&part| part != Part::Common && !is_fresh) else {
            return Ok(());
        };
        let is_scratch = match owner {
            Part::Loop(parallel) => {
                let around = layout.flow[parallel.id].parent;
                parallel.sharing() != Sharing::Chunks
                    && births.iter().all(|&birth| layout.flow.loop_of(birth) == around)
            }
            Part::Section(flag) => {
                let around = layout.flow.loop_of(flag.block());
                births.iter().all(|&birth| layout.flow.loop_of(birth) == around)
            }
            Part::Common => false,
        };
        self.needs_blocks |= matches!(owner, Part::Loop(_));
        require(
            is_scratch
                && variable.callee_name() != b"calloc"
                && readers.iter().chain(&writers).all(|&part| part == owner),
            "a private array may keep values from one iteration to the next",
        )
    }
}
