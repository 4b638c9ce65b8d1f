//! All of the plugin's `unsafe`: the entry points that LLVM calls, and safe views of its IR.

mod analyses;
mod edit;
mod entry;
mod hooks;
mod host;
mod ir;
pub mod machine;
pub mod options;
mod parts;
mod tuning;

pub use analyses::{Analyses, AttributeVerdict, Costs, viability_refusal};
pub use edit::NewFunction;
pub use host::{Emission, Host};
pub use ir::{Attribute, Block, Function, Instruction, Linkage, Module, Opcode, Value};
pub use parts::{Attributes, Keep, Offset, Part, Symbol, Type};
