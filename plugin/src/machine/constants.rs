//! `repeat-constants`: on Arm, a small constant or an address on the stack is made where it is used.
//!
//!     add r6, sp, #52; ...; mov r2, r6; bl f       =>       ...; add r2, sp, #52; bl f
//!
//! LLVM makes each once and copies it, which takes as many bytes and also a register across calls.
//!
//! Such an instruction reads no register, so it gives the same value anywhere in its function. Its
//! copy goes where the flags are dead, in the block of its uses. `auspex_policy::check::constants`
//! tests both again.

use super::finish;
use crate::session::{Session, remark};
use anyhow::{Context, Result};
use auspex_llvm::Function;
use auspex_llvm::machine::{Code, MachineInstruction, Operand, Use};
use auspex_policy::check::{self, Listing};
use std::collections::BTreeMap;

/// Each takes two bytes, as a copy does.
const MAKERS: [&str; 3] = ["tMOVi8", "tADDframe", "t2ADDri"];

/// The uses of one value between two calls in one block.
struct Stretch<'ir> {
    number: usize,
    uses: Vec<Use<'ir>>,
    /// Making the value here takes the place of a copy.
    is_free: bool,
}

struct Constant<'ir> {
    maker: MachineInstruction<'ir>,
    home: usize,
    stretches: Vec<Stretch<'ir>>,
}

pub fn repeat(session: &Session, code: Code, function: Function) -> Result<()> {
    let before = session.settings().verify_ir.then(|| code.listing());
    let mut count = 0;
    for Constant { maker, home, stretches } in constants(code) {
        let pays = |it: &&Stretch| it.number != home && it.is_free;
        count += stretches.iter().filter(pays).filter(|it| maker.repeat_for(&it.uses)).count();
    }
    if count == 0 {
        return Ok(());
    }
    if let Some(before) = before {
        check::constants(&Listing::read(&before)?, &Listing::read(&code.listing())?)
            .context(finish::BLAME)?;
        finish::verify(code, function)?;
    }
    let text = format!("'{}' makes constants again in {count} places", function.display_name());
    remark("tune", function, true, &text);
    Ok(())
}

/// Each instruction, with the number of its stretch.
fn in_stretches(code: Code<'_>) -> impl Iterator<Item = (MachineInstruction<'_>, usize)> {
    let mut number = 0;
    code.instructions().filter_map(move |instruction| {
        let facts = instruction.facts();
        let own = number + usize::from(facts.starts_block);
        number = own + usize::from(instruction.is_call());
        (!facts.is_for_debugger).then_some((instruction, own))
    })
}

fn made_by(instruction: MachineInstruction) -> Option<u32> {
    let name = instruction.name();
    MAKERS.contains(&name).then_some(())?;
    let mut operands = instruction.all_operands();
    let made = operands.next()??.as_value()?;
    // Of Thumb-2's sums, only one to a slot of the frame is constant.
    let is_own = operands.next()?.is_none() || name != "t2ADDri";
    (is_own && operands.flatten().all(|it| it.as_value().is_none())).then_some(made)
}

fn constants(code: Code<'_>) -> impl Iterator<Item = Constant<'_>> {
    let made =
        |(maker, home)| Some((made_by(maker)?, Constant { maker, home, stretches: Vec::new() }));
    let mut constants: BTreeMap<u32, Constant> = in_stretches(code).filter_map(made).collect();
    // A phi reads its input in another block.
    for (user, number) in in_stretches(code).filter(|(user, _)| user.name() != "PHI") {
        let is_fixed = |it: Option<Operand>| it.is_some_and(|it| it.as_value().is_none());
        let is_free = user.name() == "COPY" && is_fixed(user.all_operands().next().flatten());
        for (operand, value) in user.all_operands().enumerate() {
            let constant = value.and_then(Operand::as_value).and_then(|it| constants.get_mut(&it));
            let Some(constant) = constant.filter(|it| it.maker != user) else { continue };
            if constant.stretches.last().is_none_or(|last| last.number != number) {
                constant.stretches.push(Stretch { number, uses: Vec::new(), is_free: false });
            }
            let stretch = constant.stretches.last_mut().expect("there is one");
            stretch.uses.push(Use { user, operand: operand as u32 });
            stretch.is_free |= is_free;
        }
    }
    constants.into_values()
}
