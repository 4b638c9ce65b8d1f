//! All of the plugin's `unsafe`: the entry points that LLVM calls, and safe views of its IR.

mod analyses;
mod entry;
mod ir;

pub use analyses::{Analyses, AttributeVerdict, Costs, viability_refusal};
pub use ir::{Attribute, Block, Function, Instruction, Linkage, Module, Opcode, Value};
