//! All of the plugin's `unsafe`: safe views of LLVM's IR and machine code, and the callbacks by
//! which a host reaches a [`Plugin`]. It knows no policy.

pub mod allocation;
mod analyses;
mod annotations;
mod attachments;
mod attributes;
mod builder;
mod callbacks;
mod edit;
mod embed;
mod hasten;
mod heat;
mod host;
mod inliner;
mod ir;
mod kernels;
pub mod load;
pub mod machine;
mod meaning;
pub mod options;
mod parts;
mod place;
pub mod plugin;
pub mod preload;
pub mod ranges;
mod remarks;
mod sections;
mod symbols;
mod tuning;

pub use analyses::{Analyses, AttributeVerdict, Costs, viability_refusal};
pub use attributes::{Attribute, Attributes, Keep};
pub use builder::Builder;
pub use edit::{NewFunction, Reach};
pub use host::{Draft, Emission, Host};
pub use ir::{Block, Function, Instruction, Linkage, Module, Opcode, Value};
pub use meaning::{AtomicUpdate, Predicate, RealPredicate};
pub use parts::{Offset, Part, Type};
pub use symbols::Symbol;
