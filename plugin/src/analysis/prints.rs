//! A hash of each function, which tells whether a saved plan was measured on this code.

use auspex_llvm::{Function, Module};
use auspex_policy::bisect::stable_name;
use auspex_policy::files::digest;
use auspex_policy::link::Prints;

pub fn of(module: Module) -> Prints {
    let mut prints = Prints::new();
    for function in module.definitions() {
        let name = stable_name(&function.display_name()).to_owned();
        prints.entry(name).or_default().insert(print(function));
    }
    prints
}

/// Opcodes, numbers and callees: nothing that `-g` or a change elsewhere would move.
fn print(function: Function) -> String {
    let mut bytes = Vec::new();
    for instruction in function.instructions() {
        bytes.push(instruction.opcode() as u8);
        bytes
            .extend(instruction.operands().filter_map(|it| it.as_i64()).flat_map(i64::to_le_bytes));
        bytes.extend(stable_name(&String::from_utf8_lossy(instruction.callee_name())).as_bytes());
    }
    digest(&[&bytes])[..12].to_owned()
}
