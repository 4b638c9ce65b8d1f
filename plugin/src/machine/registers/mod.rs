//! Gives values the registers that make their instructions short. LLVM's allocator weighs spills,
//! and knows little of encodings. No spill changes, and sizes are known, so no model is asked.
//!
//!     ldr.w r8, [r0]            ldr  r3, [r0]
//!     add.w r1, r8, #1     =>   adds r1, r3, #1
//!
//! Under `echo-runs` it also gives runs of instructions the registers that others of their shape have,
//! so that an outliner finds them the same.
//!
//!     f: ldr r0, [r4]; adds r0, r5      f: ldr r0, [r4]; adds r0, r5
//!     g: ldr r0, [r5]; adds r0, r4  =>  g: ldr r0, [r4]; adds r0, r5
//!
//! It runs after the allocator, and before registers are written into the code. A value may move to a
//! register of its own class that nothing else holds while it lives, and that the function need not
//! newly save. LLVM's own matrix of live ranges must accept every move, or none is made.
//! `auspex_policy::check::registers` tests the result with a liveness analysis of its own.

mod riscv;
mod runs;
mod thumb;
mod x86;

use super::finish;
use crate::analysis::marks;
use crate::session::{Session, remark};
use anyhow::{Context, Result};
use auspex_llvm::allocation::{Allocation, Held, Move, Palette};
use auspex_llvm::machine::Operand;
use auspex_llvm::{Function, Module};
use auspex_policy::check::{self, Listing};
use auspex_policy::regalloc::colouring::{ANY, Form, Problem, Saving};
use auspex_policy::regalloc::{ADVISE_RANGES, ECHO_RUNS};
use auspex_policy::target::Target;
use runs::{Memory, Steps};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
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
    steps: Steps,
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

impl<'a> Survey<'a> {
    /// With a `memory`, it lists the steps that runs are made of.
    fn of(
        palette: Palette<'a>,
        copy_bytes: u8,
        read: Reader,
        mut memory: Option<&mut Memory>,
    ) -> Self {
        let (problem, held, indices, steps) = Default::default();
        let (mut survey, mut parts) =
            (Survey { palette, problem, held, indices, steps }, Vec::new());
        for instruction in survey.palette.code().instructions() {
            let facts = instruction.facts();
            if facts.starts_block {
                survey.steps.end_run();
            }
            if facts.is_for_debugger {
                continue;
            }
            parts.clear();
            parts.extend(instruction.all_operands().map(|operand| survey.part(operand)));
            let (name, parts) =
                (survey.palette.opcode_name(facts.opcode), &parts[..facts.operands as usize]);
            if let Some(memory) = memory.as_mut().filter(|_| !facts.emits_nothing) {
                survey.steps.add(instruction, name, parts, memory);
            }
            let savings = &mut survey.problem.savings;
            match (name, parts) {
                ("COPY", &[Part::Value(to), Part::Value(from)]) => {
                    savings.push(Saving::of(copy_bytes, &[to, from], SAME));
                }
                _ => read(name, parts, savings),
            }
        }
        survey
    }
}

pub fn forget_runs(module: Module) {
    module.detach::<RefCell<Memory>>();
}

pub fn reassign(session: &Session, allocation: &Allocation, function: Function) -> Result<()> {
    let module = function.module();
    let set = Target::of(&module.triple()).and_then(|target| instruction_set(target, function));
    let Some((class, copy_bytes, read)) = set else { return Ok(()) };
    if session.settings().verify_ir && marks::allocates_by(function, ADVISE_RANGES) {
        check::allocation(&Listing::read(&allocation.listing())?).context(finish::BLAME)?;
    }
    let memory = module.attached_or_default::<RefCell<Memory>>();
    let (memory, echoes) = (&mut *memory.borrow_mut(), marks::allocates_by(function, ECHO_RUNS));
    let Survey { palette, mut problem, held, steps, .. } =
        Survey::of(allocation.palette(class), copy_bytes, read, echoes.then_some(&mut *memory));
    let mut colours = problem.colours().to_vec();
    problem.runs = memory.with_echoes(&steps, &colours);
    let allows =
        |value: u32, colour| held[value as usize].is_some_and(|it| palette.allows(it, colour));
    let (bytes, changes) = problem.solve(palette.unsaved(), allows, &mut memory.echoes);
    changes.iter().for_each(|&(value, colour)| colours[value as usize] = colour);
    memory.keep(&steps, &colours);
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
