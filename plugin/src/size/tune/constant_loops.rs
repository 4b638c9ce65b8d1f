//! `fold-loops`: runs a loop that depends on nothing but constants, and keeps its results.
//!
//!     for (n = 0, r = 64; r > 1; r /= 2) n++;   =>   n = 6;
//!
//! The run uses LLVM's own folder, and counts only if every instruction on its way folds to a
//! definite value. So it writes nothing, reads only constants, meets no undefined behaviour, and is
//! the same each time. Code after the loop sees the last value of each instruction. Each branch is
//! then fixed the way that it last went, which leads from the header to the same exit with no cycle.

use crate::analysis::flow::{Flow, LoopId};
use auspex_llvm::{Block, Function, Instruction, Opcode, Value};
use rustc_hash::FxHashMap;

/// The most instructions that one loop is run for.
const MAX_STEPS: usize = 4096;

/// The last value of each instruction that ran. That of a branch is its condition.
type Results<'ir> = FxHashMap<Value<'ir>, Value<'ir>>;

/// How many loops it folded. They are left for the back end to remove.
pub fn fold(function: Function) -> usize {
    let flow = Flow::of(function);
    let mut folded = Vec::new();
    for id in flow.loops() {
        if flow.loops_around(flow[id].header).any(|outer| folded.contains(&outer)) {
            continue;
        }
        let Some(results) = run(&flow, id) else { continue };
        for instruction in flow[id].blocks.iter().flat_map(|block| block.instructions()) {
            match (results.get(&*instruction), instruction.condition()) {
                (Some(&way), Some(condition)) => {
                    let place = instruction.operands().position(|operand| operand == condition);
                    instruction.set_operand(place.expect("a condition is an operand"), way);
                }
                (Some(&result), None) => instruction.replace_uses_with(result),
                (None, _) => {}
            }
        }
        folded.push(id);
    }
    folded.len()
}

fn is_definite(value: &Value) -> bool {
    value.is_integer()
        || value.is_float_constant()
        || (value.is_pointer() && value.is_global_address())
}

fn run<'ir>(flow: &Flow<'ir>, id: LoopId) -> Option<Results<'ir>> {
    let mut block = flow[id].header;
    let first = |phi: Instruction<'ir>| Some((*phi, flow.first_value(*phi).filter(is_definite)?));
    let mut results: Results = block.phis().map(first).collect::<Option<_>>()?;
    let mut steps = 0;
    while flow.contains(id, block) {
        let terminator = block.terminator();
        for instruction in block.instructions().filter(|it| it.opcode() != Opcode::LLVMPHI) {
            steps += 1;
            (steps <= MAX_STEPS).then_some(())?;
            if instruction != terminator {
                (!instruction.has_side_effects()).then_some(())?;
                let result = instruction.fold(|operand| known(&results, operand));
                results.insert(*instruction, result.filter(is_definite)?);
            }
        }
        let next = match terminator.condition() {
            Some(condition) => {
                let way = known(&results, condition)?;
                results.insert(*terminator, way);
                terminator.target_for(way)?
            }
            None => terminator.as_opcode(Opcode::LLVMBr).and(block.successors().next())?,
        };
        if flow.contains(id, next) {
            results.extend(entering(&results, block, next)?);
        }
        block = next;
    }
    Some(results)
}

fn known<'ir>(results: &Results<'ir>, value: Value<'ir>) -> Option<Value<'ir>> {
    results.get(&value).copied().or(Some(value).filter(is_definite))
}

/// The values of the phis of `to`, which all change at once.
fn entering<'ir>(
    results: &Results<'ir>,
    from: Block<'ir>,
    to: Block<'ir>,
) -> Option<Vec<(Value<'ir>, Value<'ir>)>> {
    let value = |phi: Instruction<'ir>| {
        let (incoming, _) = phi.incoming().find(|&(_, block)| block == from)?;
        Some((*phi, known(results, incoming)?))
    };
    to.phis().map(value).collect()
}
