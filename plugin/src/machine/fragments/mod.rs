//! Shares repeated fragments of machine code: the set-up of a call together with the call, an
//! epilogue, or any straight run. Sizes are known to the byte here, so no model is asked.
//!
//!     f:  mov rdi, rbx               f:  call 1f
//!         mov esi, 7          =>
//!         call g                     1:  mov rdi, rbx; mov esi, 7; jmp g
//!
//! A run may move if all of these hold. `auspex_policy::check::fragments` tests each again.
//!
//! - It lies in one block, and holds no label. So every range of the call-site table stays.
//! - Each opcode and register is on its target's list, and no operand belongs to the host.
//! - What the call to it overwrites is free: the link register, or the word below the stack pointer.
//! - A call can only end it, as a jump. So no fragment is on the stack when something unwinds, and
//!   the callee returns to where it did. If that call may throw, so may the call to the fragment.
//! - It adds no return to a host whose returns are hardened.
//! - Its hosts are for the same processor, and the fragment is private to their object.

mod aarch64;
mod emit;
mod riscv;
mod stream;
mod thumb;
mod x86;

use super::{backend, finish};
use crate::session::Session;
use anyhow::{Result, bail};
use auspex_llvm::machine::{BackEnd, Facts, MachineInstruction, Operand, Operation};
use auspex_llvm::{Attribute, Function, Module, options};
use auspex_policy::target::Target;
use auspex_policy::tune::fragments::{self, Prices, Role};
use rustc_hash::FxHashSet;
use stream::Stream;

/// What an instruction may do in a fragment.
struct Reading<'ir> {
    role: Role,
    /// Its form in a fragment that is jumped to, and in one that is called.
    jumped: Operation<'ir>,
    called: Operation<'ir>,
    jumped_bytes: i32,
    called_bytes: i32,
    /// What it adds to the stack pointer.
    popped_bytes: i64,
    /// The caller's register that it restores.
    restores: Option<u32>,
    /// It is a call that a table of call sites would list.
    may_throw: bool,
}

impl<'ir> Reading<'ir> {
    fn fixed(role: Role, form: Operation<'ir>, bytes: i32) -> Self {
        Reading {
            role,
            jumped: form.clone(),
            called: form,
            jumped_bytes: bytes,
            called_bytes: bytes,
            popped_bytes: 0,
            restores: None,
            may_throw: false,
        }
    }
}

trait InstructionSet {
    /// Those of the instructions that may move, beside calls and the like.
    fn mnemonics(&self) -> &'static str {
        ""
    }
    /// `None` for an instruction that must stay where it is.
    fn read<'ir>(
        &self,
        instruction: MachineInstruction<'ir>,
        facts: Facts,
        operation: &Operation<'ir>,
    ) -> Option<Reading<'ir>>;
    fn call<'ir>(&self, target: Operand<'ir>) -> Operation<'ir>;
    fn jump<'ir>(&self, target: Operand<'ir>) -> Operation<'ir>;
    fn leave(&self) -> Operation<'static>;
    /// The target's flags on the operand of a call.
    fn call_flags(&self) -> u32;
    /// The bytes of a call or a jump, and of a return.
    fn call_and_return_bytes(&self) -> (i32, i32);
    /// The link register, and those that a linker's veneer may use.
    fn lost_in_a_call(&self) -> &[u32];

    /// Otherwise a call overwrites the stack.
    fn has_link_register(&self) -> bool {
        !self.lost_in_a_call().is_empty()
    }
}

/// An `.eh_frame` record with no rules of its own, and its entry in the search table.
const UNWIND_ENTRY_BYTES: i32 = 28;

/// What a jump to a fragment weighs. A wide processor loses many instructions to one, and in code that
/// was wrongly taken for cold, fragments cost far more than any other action.
fn instructions_per_jump(target: Target) -> f32 {
    if matches!(target, Target::X86 | Target::AArch64) { 25.0 } else { 5.0 }
}

/// The capitals that an opcode's name starts with. `None` for the x87 and SVE families, as `ADD_F32m`.
fn mnemonic(name: &str) -> Option<&str> {
    let (start, rest) =
        name.split_at(name.find(|it: char| !it.is_ascii_uppercase()).unwrap_or(name.len()));
    (!rest.starts_with('_')).then_some(start)
}

fn is_listed(list: &str, name: &str) -> bool {
    mnemonic(name).is_some_and(|mnemonic| list.split(' ').any(|known| known == mnemonic))
}

/// Whether the module changed.
pub fn share<'ir>(
    session: &Session,
    back_end: &'ir BackEnd,
    module: Module<'ir>,
    target: Target,
) -> Result<bool> {
    let hosts =
        module.definitions().filter(|&it| back_end.is_plain() && backend::may_share_fragments(it));
    let (mut has_changed, jump_toll) =
        (false, session.settings().scales().bytes(instructions_per_jump(target)));
    for hosts in finish::by_processor(hosts) {
        let set: Box<dyn InstructionSet> = match target {
            Target::X86 => Box::new(x86::X86::new(back_end)?),
            Target::AArch64 => Box::new(aarch64::AArch64::new(back_end)?),
            Target::RiscV => Box::new(riscv::RiscV::new(back_end, hosts[0])?),
            // LLVM cannot name a label here, so each fragment needs a section of its own.
            Target::Thumb if back_end.has_function_sections() => {
                Box::new(thumb::Thumb::new(back_end)?)
            }
            _ => break,
        };
        if session.settings().verify_ir {
            check_mnemonics(back_end, &*set)?;
        }
        // A far jump overwrites a scratch register, which IPRA may count on a callee to keep.
        if !set.has_link_register() || !options::is_set("enable-ipra") {
            has_changed |= share_among(back_end, &*set, &hosts, jump_toll);
        }
    }
    Ok(has_changed)
}

fn check_mnemonics(back_end: &BackEnd, set: &dyn InstructionSet) -> Result<()> {
    let known: FxHashSet<&str> = back_end.opcode_names().filter_map(mnemonic).collect();
    match set.mnemonics().split_whitespace().find(|name| !known.contains(name)) {
        Some(name) => bail!("this LLVM has no '{name}'; please report it"),
        None => Ok(()),
    }
}

fn share_among<'ir>(
    back_end: &'ir BackEnd,
    set: &dyn InstructionSet,
    hosts: &[Function<'ir>],
    jump_toll: f32,
) -> bool {
    // No exception passes through a fragment, but a profiler or a signal may stop in one.
    let unwinding = hosts.iter().copied().find(|host| host.has(Attribute::UnwindTable));
    let stream = Stream::of(hosts, back_end, set, unwinding.is_some(), jump_toll);
    let (call, leave) = set.call_and_return_bytes();
    let function = if unwinding.is_some() { UNWIND_ENTRY_BYTES } else { 0 };
    let chosen = fragments::choose(&stream.steps, &stream.pieces, Prices { call, leave, function });
    if chosen.is_empty() {
        return false;
    }
    let (fragments, sites) =
        (chosen.len(), chosen.iter().map(|fragment| fragment.ends.len()).sum::<usize>());
    emit::Emitter::new(back_end, set, &stream, unwinding.unwrap_or(hosts[0])).emit(&chosen);
    hosts[0].remark(
        c"auspex-tune",
        true,
        &format!("auspex tune: {sites} places share {fragments} fragments of machine code"),
    );
    true
}
