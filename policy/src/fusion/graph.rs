//! Code as a graph in the style of ProGraML: instructions, values and constants, joined by control,
//! data and call edges.

use crate::schema::Schema;
use serde::{Deserialize, Serialize};

/// Code with a larger graph gets the stock decision.
pub const MAX_NODES: usize = 8192;

/// Names the logs of the pass `auspex-graph`, whose lines are [`Named`] graphs.
pub static SCHEMA: Schema = Schema {
    policy: "graph",
    names: &[],
    descriptions: &[],
    headings: &[],
    outputs: &[],
    actions: &[],
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Instruction,
    /// A parameter, or an instruction's result.
    Variable,
    Constant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Flow {
    /// From an instruction to one that may run next.
    Control,
    /// From an instruction to its result, and from a value to an instruction that uses it.
    Data,
    /// From a call to its callee's first instruction, and from each return back to the call.
    Call,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Node {
    pub kind: Kind,
    /// What an instruction does: an opcode, an intrinsic's stem such as `llvm.sqrt`, or `external`
    /// for the body of a function that is only declared. For a constant: `zero`, `one`, `small`,
    /// `large`, `global` or `other`. For a variable: `parameter` or `result`.
    pub token: String,
    /// `void`, `i1` to `i64`, `float`, `double`, `ptr`, `vector` or `other`.
    #[serde(rename = "type")]
    pub type_name: String,
    /// How many loops surround it.
    pub depth: u8,
    /// How often an instruction runs, by static estimate, in a unit that one graph shares.
    /// Zero for values.
    pub frequency: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edge {
    pub flow: Flow,
    pub from: u32,
    pub to: u32,
    /// Which operand or which successor this is.
    pub position: u32,
}

/// Instructions come in reverse post-order, so a value is defined before its uses except in a `phi`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Named {
    pub name: String,
    pub graph: Graph,
}
