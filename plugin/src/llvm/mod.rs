//! All of the plugin's `unsafe`: the entry points that LLVM calls, and safe views of its IR.

pub mod allocation;
mod analyses;
mod annotations;
mod builder;
mod edit;
mod entry;
mod hooks;
mod host;
mod ir;
mod kernels;
pub mod machine;
mod meaning;
pub mod options;
mod parts;
mod place;
mod sections;
mod tuning;

pub use analyses::{Analyses, AttributeVerdict, Costs, viability_refusal};
pub use builder::Builder;
pub use edit::{NewFunction, Reach};
pub use host::{Draft, Emission, Host};
pub use ir::{Attribute, Block, Function, Instruction, Linkage, Module, Opcode, Value};
pub use meaning::{AtomicUpdate, Predicate, RealPredicate};
pub use parts::{Attributes, Keep, Offset, Part, Symbol, Type};
