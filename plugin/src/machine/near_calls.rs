//! `near-calls`: RISC-V's linker makes a call of four bytes one of two, if it goes less than 2 KiB.
//! So functions are put near their callers, and calls that stay far share a jump to their callee.
//!
//!     jal memcpy ... jal memcpy ... jal memcpy    =>    c.jal 1f ... c.jal 1f ... c.jal 1f
//!                                                       1:  j memcpy
//!
//! Order is free where no linker script tells the functions apart, and a call that does not come
//! within reach only stays long. A hop is a fragment that holds just the call, so the argument in
//! `fragments` and its checker cover it. No unwinder has to pass through one.

use super::{backend, finish};
use crate::analysis::functions::{emitted, may_be_discarded};
use crate::analysis::{bytes, marks};
use anyhow::Result;
use auspex_llvm::machine::{BackEnd, MachineInstruction, Operand, Operation};
use auspex_llvm::{Function, Module};
use auspex_policy::tune::Effect;
use auspex_policy::tune::order::{Call, arrange};
use rustc_hash::FxHashMap;

/// Between a short call and a long one.
pub const CALL_BYTES: i32 = 3;

fn has_short_jumps(function: Function) -> bool {
    ["+zca", "+relax"].iter().all(|feature| function.lists_target_feature(feature))
}

/// RV64 has a short jump, but no short call.
pub fn shortens_calls(function: Function) -> bool {
    marks::has(function, Effect::NearCalls)
        && has_short_jumps(function)
        && function.module().pointer_bytes() == 4
}

/// Whether the module changed.
pub fn arrange_all<'ir>(back_end: &'ir BackEnd, module: Module<'ir>) -> Result<bool> {
    let is_asked = |function: Function| marks::has(function, Effect::NearCalls);
    if !back_end.is_plain() || !emitted(module).any(is_asked) {
        return Ok(false);
    }
    let moves = |function: &Function| {
        let is_added = function.name().starts_with(b"auspex.") && marks::text(*function).is_none();
        (is_added || is_asked(*function))
            && has_short_jumps(*function)
            && back_end.code(*function).is_some_and(|code| !code.has_section_prefix())
    };
    let mut has_changed = false;
    for functions in finish::by_processor(emitted(module).filter(moves)) {
        has_changed |= arrange_among(back_end, &functions)?;
    }
    Ok(has_changed)
}

fn arrange_among<'ir>(back_end: &'ir BackEnd, functions: &[Function<'ir>]) -> Result<bool> {
    let [call, jump, save] = back_end.opcodes(["PseudoCALL", "PseudoTAIL", "PseudoCALLReg"])?;
    let has_short_calls = functions.iter().any(|&function| shortens_calls(function));
    let has_short_form = |opcode| opcode == jump || (opcode == call && has_short_calls);
    let mut numbers: FxHashMap<&[u8], usize> =
        functions.iter().enumerate().map(|(number, it)| (it.name(), number)).collect();
    let (mut sizes, mut calls) = (Vec::new(), Vec::new());
    let mut sites: Vec<(MachineInstruction, Operand)> = Vec::new();
    for (caller, &function) in functions.iter().enumerate() {
        let is_host = backend::may_move_code(function) && !bytes::has_unwind_entry(function);
        let mut offset = 0;
        for instruction in back_end.code(function).iter().flat_map(|code| code.instructions()) {
            let facts = instruction.facts();
            let target = instruction.all_operands().next().flatten();
            if let Some(target) = target.filter(|_| has_short_form(facts.opcode))
                && let Some((name, is_reached)) = callee(target)
            {
                let next = numbers.len();
                let callee = *numbers.entry(name).or_insert(next);
                let may_hop = is_host && is_reached && !facts.has_extras;
                calls.push(Call { caller, offset, callee, may_hop });
                sites.push((instruction, target));
            }
            let is_call = [call, jump, save].contains(&facts.opcode);
            offset += if is_call { CALL_BYTES } else { instruction.bytes() as i32 };
        }
        sizes.push(offset.max(1));
    }

    let layout = arrange(&sizes, &calls);
    layout.order.windows(2).for_each(|pair| functions[pair[1]].move_after(functions[pair[0]]));
    for (number, hop) in layout.hops.iter().enumerate() {
        let host = functions[calls[hop.calls[0]].caller];
        let function = host.add_blank_like(&format!("auspex.fragment.hop.{number}"), None);
        function.move_after(functions[hop.after]);
        let code = back_end.add_code(function, false);
        code.start_block();
        code.append(&Operation { opcode: jump, operands: vec![sites[hop.calls[0]].1] });
        hop.calls.iter().for_each(|&index| sites[index].0.redirect(back_end.label(function)));
    }
    let has_changed = !layout.order.is_sorted() || !layout.hops.is_empty();
    if has_changed {
        let text = format!("auspex tune: calls come near, with {} hops", layout.hops.len());
        functions[0].remark(c"auspex-tune", true, &text);
    }
    Ok(has_changed)
}

/// Its name, and whether a jump from anywhere may stand for a call to it.
fn callee(target: Operand<'_>) -> Option<(&[u8], bool)> {
    match target {
        Operand::Global { symbol, offset: 0, .. } => {
            Some((symbol.name(), !may_be_discarded(symbol) && !symbol.is_interposable()))
        }
        Operand::External { name, .. } => Some((name.to_bytes(), true)),
        _ => None,
    }
}
