//! Gives values the registers that make their instructions short. LLVM's allocator weighs spills,
//! and knows little of encodings. No spill changes, and sizes are known, so no model is asked.
//!
//!     ldr.w r8, [r0]            ldr  r3, [r0]
//!     add.w r1, r8, #1     =>   adds r1, r3, #1
//!
//! It runs after the allocator, and before registers are written into the code. A value may move to a
//! register of its own class that nothing else holds while it lives, and that the function need not
//! newly save. LLVM's own matrix of live ranges must accept every move, or none is made.
//! `auspex_policy::check::registers` tests the result with a liveness analysis of its own.

mod riscv;
mod thumb;
mod x86;

use super::finish;
use crate::session::{Session, remark};
use anyhow::{Context, Result};
use auspex_llvm::Function;
use auspex_llvm::allocation::{Allocation, Held, Move, Palette};
use auspex_llvm::machine::Operand;
use auspex_policy::check::{self, Listing};
use auspex_policy::target::Target;
use auspex_policy::tune::colouring::{ANY, Form, Problem, Saving};
use rustc_hash::FxHashMap;
use std::ffi::CStr;

/// An operand, as far as the length of an instruction goes.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    /// A general register, by its index in the [`Problem`].
    Value(u32),
    NoRegister,
    Number(i64),
    /// Such as a stack slot or a symbol.
    Other,
}

/// Adds what an instruction of this name and these operands can save.
type Reader = fn(&str, &[Part], &mut Vec<Saving>);

/// A copy goes away if both sides have one register.
const SAME: &[Form] = &[Form::tied(ANY, 1)];

fn one_length(_: &str, _: &[Part], _: &mut Vec<Saving>) {}

/// LLVM's name for the general registers, the bytes of a copy, and the reader.
fn instruction_set(target: Target, function: Function) -> Option<(&'static CStr, u8, Reader)> {
    match target {
        Target::X86 => Some((c"GR64", 3, x86::read)),
        Target::Thumb => Some((c"GPR", 2, thumb::read)),
        Target::RiscV if function.has_target_feature("+zca") => Some((c"GPR", 2, riscv::read)),
        Target::RiscV => Some((c"GPR", 4, one_length)),
        Target::AArch64 => Some((c"GPR64common", 4, one_length)),
        Target::Wasm => None,
    }
}

struct Survey<'a> {
    palette: Palette<'a>,
    problem: Problem,
    /// For each value of the problem. A fixed register has none.
    held: Vec<Option<Held>>,
    indices: FxHashMap<u32, Part>,
}

impl Survey<'_> {
    /// Values are numbered as they appear, which debug information does not change.
    fn part(&mut self, operand: Option<Operand>) -> Part {
        let register = match operand {
            Some(Operand::Register(0)) => return Part::NoRegister,
            Some(Operand::Register(register)) => register,
            Some(Operand::Immediate(number)) => return Part::Number(number),
            _ => return Part::Other,
        };
        *self.indices.entry(register).or_insert_with(|| {
            let Some((colour, held)) = self.palette.colour(register) else { return Part::Other };
            let segments = held.map(|held| self.palette.segments(held)).unwrap_or_default();
            self.held.push(held);
            Part::Value(self.problem.add_value(colour, segments))
        })
    }
}

pub fn reassign(session: &Session, allocation: &Allocation, function: Function) -> Result<()> {
    let target = Target::of(&function.module().triple());
    let set = target.and_then(|target| instruction_set(target, function));
    let Some((class, copy_bytes, read)) = set else { return Ok(()) };
    let mut survey = Survey {
        palette: allocation.palette(class),
        problem: Problem::default(),
        held: Vec::new(),
        indices: FxHashMap::default(),
    };
    let mut parts = Vec::new();
    for instruction in survey.palette.code().instructions() {
        let facts = instruction.facts();
        if facts.is_for_debugger {
            continue;
        }
        parts.clear();
        parts.extend(instruction.all_operands().map(|operand| survey.part(operand)));
        let savings = &mut survey.problem.savings;
        match (survey.palette.opcode_name(facts.opcode), &parts[..facts.operands as usize]) {
            ("COPY", &[Part::Value(to), Part::Value(from)]) => {
                savings.push(Saving::of(copy_bytes, &[to, from], SAME));
            }
            (name, parts) => read(name, parts, savings),
        }
    }

    let Survey { palette, problem, held, .. } = survey;
    let allows =
        |value: u32, colour| held[value as usize].is_some_and(|it| palette.allows(it, colour));
    let (bytes, changes) = problem.solve(palette.unsaved(), allows);
    let as_move = |&(value, colour): &(u32, u8)| {
        Some(Move { value: held[value as usize]?, colour: colour.into() })
    };
    let moves: Vec<Move> = changes.iter().filter_map(as_move).collect();
    if !moves.is_empty() {
        let before = session.settings().verify_ir.then(|| allocation.listing());
        let is_made = palette.make(&moves);
        if let Some(before) = before {
            check::registers(&Listing::read(&before)?, &Listing::read(&allocation.listing())?)
                .context(finish::BLAME)?;
        }
        let (name, count) = (function.display_name(), moves.len());
        let text = match is_made {
            true => {
                format!("{count} values of '{name}' get other registers, for about {bytes} bytes")
            }
            false => format!("'{name}' keeps its registers: LLVM refused the new ones"),
        };
        remark("tune", function, is_made, &text);
    }
    Ok(())
}
