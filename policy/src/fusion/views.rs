//! A graph as the model reads it: symbols, neighbours and weights.

use super::graph::{Edge, Flow, Graph, Kind, MAX_NODES, Node};
use anyhow::{Result, ensure};
use ndarray::{Array1, Array2, Axis, stack};
use once_cell::sync::Lazy;
use std::collections::BTreeMap;

/// Tokens on one line are one symbol, since training sees too few of each to tell them apart.
const TOKENS: &[&str] = &[
    "add sub",
    "mul",
    "sdiv udiv srem urem",
    "shl lshr ashr",
    "and or",
    "xor",
    "fadd fsub fneg",
    "fmul",
    "llvm.fmuladd llvm.fma",
    "fdiv frem",
    "llvm.sqrt",
    "icmp",
    "fcmp",
    "select",
    "phi",
    "br",
    "switch indirectbr",
    "ret",
    "unreachable resume landingpad",
    "call invoke",
    "external",
    "load",
    "store",
    "getelementptr",
    "alloca",
    "atomicrmw cmpxchg fence",
    "sext zext trunc freeze bitcast ptrtoint inttoptr",
    "fpext fptrunc",
    "sitofp uitofp",
    "fptosi fptoui",
    "extractvalue insertvalue",
    "extractelement insertelement shufflevector",
    "llvm.smin llvm.smax llvm.umin llvm.umax llvm.abs",
    "llvm.fabs llvm.minnum llvm.maxnum llvm.copysign llvm.floor llvm.ceil llvm.round llvm.trunc",
    "llvm.exp llvm.exp2 llvm.log llvm.log2 llvm.log10 llvm.pow llvm.sin llvm.cos llvm.tan",
    "llvm.memcpy llvm.memmove llvm.memset",
    "llvm.ctpop llvm.ctlz llvm.cttz llvm.fshl llvm.fshr",
    "llvm.lifetime llvm.lifetime.start llvm.lifetime.end llvm.assume",
    "parameter",
    "result",
    "zero",
    "one",
    "small",
    "large",
    "global",
    "other",
];
const TYPES: &[&str] = &["void", "i1", "i8 i16", "i32", "i64", "float", "double", "ptr", "vector"];
const DEPTHS: usize = 5;
/// Each is a quarter as frequent as the one before.
const HEATS: usize = 6;

// Symbol 0 is padding. Tokens and types each end with a symbol for the unknown.
const FIRST_TYPE: usize = 1 + TOKENS.len() + 1;
/// Symbols below this are tokens and types, which have seed embeddings.
pub const WORDS: usize = FIRST_TYPE + TYPES.len() + 1;
pub const SYMBOLS: usize = WORDS + DEPTHS + HEATS;
/// Token, type, depth and heat.
pub const SYMBOLS_PER_NODE: usize = 4;

/// A node itself, and each flow forwards and backwards.
pub const RELATIONS: usize = 7;
/// The most messages that a node hears.
pub const SLOTS: usize = 8;
/// No relation may crowd out the others, as the uses of a common constant would.
const SLOTS_PER_RELATION: usize = 3;
/// Pooling weights are multiples of the inverse of this, and add up to at most 1.
pub(super) const SHARE_STEPS: f64 = 16384.0;

// IR2Vec's weights for an instruction's type and its operands, beside 1 for its opcode.
const TYPE_WEIGHT: f64 = 0.5;
const OPERAND_WEIGHT: f64 = 0.2;

/// Node 0 is padding, whose state stays zero. The graph's own nodes follow.
#[derive(Clone, Debug)]
pub struct Views {
    /// A row of [`SYMBOLS_PER_NODE`] for each node.
    pub symbols: Array2<usize>,
    /// A row of [`SLOTS`] for each node: `sender * RELATIONS + relation` of each message, then zeros.
    pub messages: Array2<usize>,
    /// Two rows: each node's weight in an even mean of the instructions, and in one by frequency.
    pub pools: Array2<f32>,
    /// Each word's weight in the flow-aware vector.
    pub words: Array1<f32>,
}

pub(super) fn vocabulary() -> String {
    format!("{TOKENS:?} {TYPES:?}")
}

/// The line that each word is on.
fn index(lines: &[&'static str]) -> BTreeMap<&'static str, usize> {
    let words =
        |(line, words): (usize, &&'static str)| words.split(' ').zip(std::iter::repeat(line));
    lines.iter().enumerate().flat_map(words).collect()
}

/// The words for a node's token and for its type.
pub fn words(node: &Node) -> [usize; 2] {
    static INDEX: Lazy<[BTreeMap<&str, usize>; 2]> = Lazy::new(|| [TOKENS, TYPES].map(index));
    let token = INDEX[0].get(node.token.as_str()).copied().unwrap_or(TOKENS.len());
    let type_name = INDEX[1].get(node.type_name.as_str()).copied().unwrap_or(TYPES.len());
    [1 + token, FIRST_TYPE + type_name]
}

impl Views {
    pub fn of(graph: &Graph) -> Result<Views> {
        let count = graph.nodes.len();
        ensure!(count <= MAX_NODES, "the graph has {count} nodes, and the limit is {MAX_NODES}");
        let is_inside = |edge: &Edge| (edge.from.max(edge.to) as usize) < count;
        ensure!(graph.edges.iter().all(is_inside), "an edge of the graph ends at no node");

        let hottest = graph.nodes.iter().map(|node| node.frequency).fold(0.0, f64::max);
        let node_symbols = |node: &Node| {
            let [token, type_name] = words(node);
            let is_colder = |step: &usize| node.frequency * f64::from(1 << (2 * step)) <= hottest;
            let heat = (1..HEATS).take_while(is_colder).count();
            let depth = usize::from(node.depth).min(DEPTHS - 1);
            [token, type_name, WORDS + depth, WORDS + DEPTHS + heat]
        };
        let padding = [0; SYMBOLS_PER_NODE];
        let symbols: Vec<_> =
            [padding].into_iter().chain(graph.nodes.iter().map(node_symbols)).collect();
        let pool = |weight: fn(&Node) -> f64| {
            shares([0.0].into_iter().chain(graph.nodes.iter().map(weight)).collect())
        };
        Ok(Views {
            messages: messages(graph).into(),
            pools: stack![
                Axis(0),
                pool(|node| (node.kind == Kind::Instruction).into()),
                pool(|node| node.frequency),
            ],
            words: shares(word_weights(graph, &symbols[1..])),
            symbols: symbols.into(),
        })
    }
}

fn messages(graph: &Graph) -> Vec<[usize; SLOTS]> {
    let mut slots = vec![[0; SLOTS]; graph.nodes.len() + 1];
    let mut send = |from: u32, to: u32, relation: usize| {
        let heard = &mut slots[to as usize + 1];
        let used = heard.iter().take_while(|&&message| message != 0).count();
        let alike = heard[..used].iter().filter(|&message| message % RELATIONS == relation).count();
        if used < SLOTS && alike < SLOTS_PER_RELATION {
            heard[used] = (from as usize + 1) * RELATIONS + relation;
        }
    };
    (0..graph.nodes.len() as u32).for_each(|node| send(node, node, 0));
    for (flow, forwards) in [(Flow::Call, 1), (Flow::Data, 3), (Flow::Control, 5)] {
        for edge in graph.edges.iter().filter(|edge| edge.flow == flow) {
            send(edge.from, edge.to, forwards);
            send(edge.to, edge.from, forwards + 1);
        }
    }
    slots
}

/// An instruction's vector is the seeds of its opcode and type plus the vectors of its operands'
/// definitions. That is linear in the seeds, so one pass from uses to definitions weighs them.
fn word_weights(graph: &Graph, symbols: &[[usize; SYMBOLS_PER_NODE]]) -> Vec<f64> {
    let mut sources = vec![Vec::new(); graph.nodes.len()];
    for edge in graph.edges.iter().filter(|edge| edge.flow == Flow::Data) {
        sources[edge.to as usize].push(edge.from as usize);
    }
    let mut reach: Vec<f64> = graph.nodes.iter().map(|node| node.frequency).collect();
    let mut weights = vec![0.0; WORDS];
    let is_instruction = |&node: &usize| graph.nodes[node].kind == Kind::Instruction;
    for node in (0..graph.nodes.len()).rev().filter(is_instruction) {
        let [token, type_name, ..] = symbols[node];
        weights[token] += reach[node];
        weights[type_name] += TYPE_WEIGHT * reach[node];
        let passed = OPERAND_WEIGHT * reach[node];
        for &operand in &sources[node] {
            match sources[operand].first() {
                Some(&definition) if definition < node => reach[definition] += passed,
                _ => weights[symbols[operand][0]] += passed,
            }
        }
    }
    weights
}

/// Rounds the running total rather than each share, so that many small shares still add up to 1.
fn shares(mut weights: Vec<f64>) -> Array1<f32> {
    weights.iter_mut().for_each(|weight| *weight = weight.clamp(0.0, 1e300));
    let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    let (mut running, mut given) = (0.0, 0.0);
    let share = |weight: &f64| {
        running += weight;
        let steps = (running / total * SHARE_STEPS).round() - given;
        given += steps;
        (steps / SHARE_STEPS) as f32
    };
    weights.iter().map(share).collect()
}
