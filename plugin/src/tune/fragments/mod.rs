//! Shares repeated fragments of machine code: the set-up of a call together with the call, an
//! epilogue, or any straight run. Sizes are known to the byte here, so no model is asked.
//!
//!     clang -Oz -fpass-plugin=libauspex.so -Rpass=auspex-tune -S a.c    # see auspex.fragment

mod aarch64;
mod emit;
mod riscv;
mod stream;
mod x86;

use super::backend;
use crate::llvm::machine::{BackEnd, Facts, MachineInstruction, Operand, Operation};
use crate::llvm::{Attribute, Function, Module, options};
use auspex_policy::target::Target;
use auspex_policy::tune::fragments::{self, Prices, Role};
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
        }
    }
}

trait InstructionSet {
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
    /// Whether a call overwrites a register, and not the stack.
    fn has_link_register(&self) -> bool;
}

/// An `.eh_frame` record with no rules of its own, and its entry in the search table.
const UNWIND_ENTRY_BYTES: i32 = 28;

/// Whether the module changed.
pub fn share<'ir>(back_end: &'ir BackEnd, module: Module<'ir>) -> bool {
    let hosts: Vec<Function> =
        module.definitions().filter(|&function| backend::may_share_fragments(function)).collect();
    let Some(&first) = hosts.first().filter(|_| back_end.is_plain()) else { return false };
    let set: Option<Box<dyn InstructionSet>> = match Target::of(&module.triple()) {
        Some(Target::X86) => x86::X86::new(back_end).map(|set| Box::new(set) as _),
        Some(Target::AArch64) => aarch64::AArch64::new(back_end).map(|set| Box::new(set) as _),
        Some(Target::RiscV) => riscv::RiscV::new(back_end, first).map(|set| Box::new(set) as _),
        _ => None,
    };
    // A far jump overwrites a scratch register, which IPRA may count on a callee to keep.
    let set = set.filter(|set| !set.has_link_register() || !options::is_set("enable-ipra"));
    let Some(set) = set else { return false };

    // No exception passes through a fragment, but a profiler or a signal may stop in one.
    let unwinding = hosts.iter().copied().find(|host| host.has(Attribute::UnwindTable));
    let stream = Stream::of(&hosts, back_end, &*set, unwinding.is_some());
    let (call, leave) = set.call_and_return_bytes();
    let function = if unwinding.is_some() { UNWIND_ENTRY_BYTES } else { 0 };
    let choice = fragments::choose(&stream.steps, &stream.pieces, Prices { call, leave, function });
    if choice.fragments.is_empty() {
        return false;
    }
    let (fragments, sites) = (
        choice.fragments.len(),
        choice.fragments.iter().map(|fragment| fragment.ends.len()).sum::<usize>(),
    );
    emit::Emitter::new(back_end, module, &*set, &stream, unwinding.unwrap_or(first)).emit(&choice);
    first.remark(
        c"auspex-tune",
        true,
        &format!("auspex tune: {sites} places share {fragments} fragments of machine code"),
    );
    true
}
