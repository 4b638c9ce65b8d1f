//! The features that merged functions and outlined runs have in common.

use super::rules::may_be_jump;
use super::target::Target;
use auspex_llvm::{Function, Instruction, Opcode};
use auspex_policy::merge::Features;
use auspex_policy::target::Architecture;

/// Adds what describes one copy of the code, its function and the target to `features`.
pub fn complete<'ir>(
    mut features: Features,
    code: impl Iterator<Item = Instruction<'ir>>,
    host: Function,
    target: &Target,
) -> Vec<i32> {
    for instruction in code {
        count(&mut features, instruction);
    }
    let is = |architecture| i32::from(target.architecture == architecture);
    let frame_pointer = host.string_attribute("frame-pointer");
    Features {
        saving_share: (100 * i64::from(features.estimated_saving)
            / i64::from(features.repeated_bytes.max(1))) as i32,
        has_unwind_entry: (target.unwind_bytes(host) > 0).into(),
        keeps_frame_pointer: frame_pointer.is_some_and(|kept| kept != b"none").into(),
        target_x86: target.is_x86().into(),
        target_aarch64: is(Architecture::AArch64),
        target_arm: is(Architecture::Arm),
        target_riscv: is(Architecture::RiscV),
        target_wasm: is(Architecture::Wasm),
        pointer_bytes: target.pointer_bytes as i32,
        ..features
    }
    .to_vec()
}

fn count(features: &mut Features, instruction: Instruction) {
    match (instruction.opcode(), instruction.intrinsic()) {
        (_, Some(name)) if name.starts_with(b"lifetime.") => return,
        (_, Some(_)) => features.intrinsics += 1,
        (Opcode::LLVMCall | Opcode::LLVMInvoke, None) => {
            features.calls += 1;
            features.tail_calls += i32::from(may_be_jump(instruction));
        }
        (Opcode::LLVMLoad, _) => features.loads += 1,
        (Opcode::LLVMStore, _) => features.stores += 1,
        (Opcode::LLVMICmp | Opcode::LLVMFCmp, _) => features.comparisons += 1,
        (Opcode::LLVMLandingPad, _) => features.landing_pads += 1,
        _ => {}
    }
    features.instructions += 1;
    features.float_values += i32::from(instruction.is_float_or_vector());
    let addresses = instruction.operands().filter(|operand| operand.is_global_address()).count();
    features.addresses += addresses as i32 - i32::from(instruction.callee().is_some());
}
