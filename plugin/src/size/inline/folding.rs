//! What is left of a callee once a call's constant arguments are put in.

use super::Site;
use crate::analysis::bytes;
use auspex_llvm::Value;
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Folded {
    pub bytes: i32,
    pub calls: i32,
    pub decided_branches: i32,
}

pub fn fold(site: &Site) -> Folded {
    let bound = site.callee.parameters().zip(site.call.arguments());
    let mut constants: FxHashMap<Value, Value> =
        bound.filter(|(_, argument)| argument.is_constant()).collect();
    if constants.is_empty() {
        return Folded {
            bytes: site.callee_body.bytes,
            calls: site.callee_body.calls,
            decided_branches: 0,
        };
    }
    let mut folded = Folded { bytes: 0, calls: 0, decided_branches: 0 };
    // Any search from the entry meets a block after those that dominate it, so after its operands.
    let mut waiting: Vec<_> = site.callee.blocks().take(1).collect();
    let mut live: FxHashSet<_> = waiting.iter().copied().collect();
    while let Some(block) = waiting.pop() {
        let mut only_target = None;
        for instruction in block.instructions() {
            let known = |value| constants.get(&value).copied();
            if let Some(target) = instruction
                .condition()
                .and_then(known)
                .and_then(|value| instruction.target_for(value))
            {
                only_target = Some(target);
                folded.decided_branches += 1;
            } else if let Some(result) =
                instruction.fold(|operand| known(operand).or(Some(operand)))
            {
                constants.insert(*instruction, result);
            } else {
                folded.bytes += bytes::estimate(instruction);
                folded.calls += i32::from(bytes::is_real_call(instruction));
            }
        }
        let taken =
            block.successors().filter(|&target| only_target.is_none_or(|only| only == target));
        waiting.extend(taken.filter(|&target| live.insert(target)));
    }
    folded
}
