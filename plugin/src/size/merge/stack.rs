//! How much stack shared code may add. On bare metal a stack is small, and nothing guards its end.

use crate::analysis::call_graph::{FunctionId, positions};
use auspex_llvm::{Function, Instruction, Module};
use rustc_hash::{FxHashMap, FxHashSet};

/// The words that a body may keep across a call, besides its return address.
pub const MAX_WORDS: i32 = 3;

/// The names of the functions on a cycle of calls, where any growth counts once for each turn.
pub fn recursive_functions(module: Module) -> FxHashSet<Vec<u8>> {
    let functions: Vec<Function> = module.definitions().collect();
    let ids: FxHashMap<Function, FunctionId> =
        functions.iter().copied().zip((0..).map(FunctionId)).collect();
    let callees = |function: &Function| -> Vec<FunctionId> {
        let callees = function.instructions().filter_map(Instruction::callee);
        callees.filter_map(|callee| ids.get(&callee).copied()).collect()
    };
    let positions = positions(&Vec::from_iter(functions.iter().map(callees)));
    let recursive = functions.iter().zip(positions).filter(|(_, position)| position.recursive);
    recursive.map(|(function, _)| function.name().to_vec()).collect()
}
