//! A function and its callees as the graph that the fused model reads.

use crate::analysis::flow::{Flow, closure, next_instructions};
use auspex_llvm::{Block, Function, Instruction, Opcode, Value};
use auspex_policy::fusion::graph::{Edge, Flow as Link, Graph, Kind, MAX_NODES, Node};
use std::collections::HashMap;

const ASSUMED_TRIPS: f64 = 16.0;
const MAX_DEPTH: usize = 8;

/// `function`, and the defined functions that it calls directly or not.
pub fn with_callees(function: Function) -> Vec<Function> {
    closure([function], |caller| {
        caller.instructions().filter_map(Instruction::callee).filter(|callee| callee.is_defined())
    })
}

/// None if it has more than [`MAX_NODES`].
pub fn of(function: Function) -> Option<Graph> {
    let mut drawing = Drawing::default();
    for member in with_callees(function) {
        drawing.add_function(member, |_| true, MAX_NODES)?;
    }
    Some(drawing.connected()).filter(|graph| graph.nodes.len() <= MAX_NODES)
}

/// For a function that is too large: as many of the wanted blocks as are sure to fit.
pub fn of_first_part<'ir>(
    function: Function<'ir>,
    is_wanted: impl Fn(Block<'ir>) -> bool,
) -> Graph {
    let mut drawing = Drawing::default();
    drawing.add_function(function, is_wanted, MAX_NODES / 2);
    drawing.connected()
}

#[derive(Default)]
struct Drawing<'ir> {
    graph: Graph,
    /// With the bodies of declared functions.
    instructions: HashMap<Value<'ir>, u32>,
    values: HashMap<Value<'ir>, u32>,
    order: Vec<Instruction<'ir>>,
}

impl<'ir> Drawing<'ir> {
    /// None if it stops at `limit` nodes.
    fn add_function(
        &mut self,
        function: Function<'ir>,
        is_wanted: impl Fn(Block<'ir>) -> bool,
        limit: usize,
    ) -> Option<()> {
        let flow = Flow::of(function);
        for &block in flow.blocks.iter().filter(|&&block| is_wanted(block)) {
            let depth = flow.loops_around(block).count().min(MAX_DEPTH);
            let is_certain = flow.loop_of(block).is_none_or(|id| flow.always_runs(id, block));
            let frequency = ASSUMED_TRIPS.powi(depth as i32) * if is_certain { 1.0 } else { 0.5 };
            for instruction in block.instructions() {
                self.add_instruction(instruction, depth as u8, frequency);
                (self.graph.nodes.len() <= limit).then_some(())?;
            }
        }
        Some(())
    }

    fn connected(mut self) -> Graph {
        std::mem::take(&mut self.order).into_iter().for_each(|it| self.connect(it));
        self.graph
    }

    fn node(&mut self, kind: Kind, token: &str, of: Value, depth: u8, frequency: f64) -> u32 {
        let (token, type_name) = (token.to_owned(), type_name(of));
        self.graph.nodes.push(Node { kind, token, type_name, depth, frequency });
        self.graph.nodes.len() as u32 - 1
    }

    fn edge(&mut self, flow: Link, from: u32, to: u32, position: usize) {
        self.graph.edges.push(Edge { flow, from, to, position: position as u32 });
    }

    fn add_instruction(&mut self, instruction: Instruction<'ir>, depth: u8, frequency: f64) {
        let itself = *instruction;
        let node = self.node(Kind::Instruction, &token(instruction), itself, depth, frequency);
        self.instructions.insert(itself, node);
        self.order.push(instruction);
        if !instruction.is_void() {
            let result = self.node(Kind::Variable, "result", itself, depth, 0.0);
            self.values.insert(itself, result);
            self.edge(Link::Data, node, result, 0);
        }
    }

    fn value(&mut self, value: Value<'ir>) -> u32 {
        if let Some(&node) = self.values.get(&value) {
            return node;
        }
        let node = if value.is_constant() {
            self.node(Kind::Constant, constant_token(value), value, 0, 0.0)
        } else {
            self.node(Kind::Variable, "parameter", value, 0, 0.0)
        };
        self.values.insert(value, node);
        node
    }

    fn connect(&mut self, instruction: Instruction<'ir>) {
        let node = self.instructions[&*instruction];
        for (position, next) in next_instructions(instruction).into_iter().enumerate() {
            if let Some(&next) = self.instructions.get(&*next) {
                self.edge(Link::Control, node, next, position);
            }
        }
        let callee = instruction.callee();
        let is_data = |operand: &Value| !operand.is_label() && Some(operand) != callee.as_deref();
        for (position, operand) in instruction.operands().filter(is_data).enumerate() {
            let from = self.value(operand);
            self.edge(Link::Data, from, node, position);
        }
        if let Some(callee) = callee.filter(|_| instruction.intrinsic().is_none()) {
            self.connect_call(node, callee);
        }
    }

    fn connect_call(&mut self, call: u32, callee: Function<'ir>) {
        if !callee.is_defined() && !self.instructions.contains_key(&*callee) {
            let body = self.node(Kind::Instruction, "external", *callee, 0, 0.0);
            self.instructions.insert(*callee, body);
        }
        let (first, returns): (Value, Vec<Value>) = match callee.instructions().next() {
            Some(first) => {
                let returns = callee.instructions().filter(|end| end.opcode() == Opcode::LLVMRet);
                (*first, returns.map(|end| *end).collect())
            }
            None => (*callee, vec![*callee]),
        };
        let Some(&first) = self.instructions.get(&first) else { return };
        self.edge(Link::Call, call, first, 0);
        for end in returns {
            if let Some(&end) = self.instructions.get(&end) {
                self.edge(Link::Call, end, call, 0);
            }
        }
    }
}

fn token(instruction: Instruction) -> String {
    match instruction.intrinsic_stem() {
        Some(stem) => format!("llvm.{}", stem.escape_ascii()),
        None => format!("{:?}", instruction.opcode()).trim_start_matches("LLVM").to_lowercase(),
    }
}

fn constant_token(constant: Value) -> &'static str {
    if constant.is_global_address() {
        return "global";
    }
    match constant.as_i64().map(|number| number as f64).or(constant.as_f64()).map(f64::abs) {
        _ if constant.is_zero() => "zero",
        Some(1.0) => "one",
        Some(..=64.0) => "small",
        Some(_) => "large",
        None => "other",
    }
}

fn type_name(value: Value) -> String {
    match value.integer_bits() {
        bits @ (1 | 8 | 16 | 32 | 64) => format!("i{bits}"),
        _ if value.is_void() => "void".into(),
        _ if value.is_pointer() => "ptr".into(),
        _ if value.type_of().is_float_or_double() => {
            value.type_of().text().escape_ascii().to_string()
        }
        _ if value.is_float_or_vector() => "vector".into(),
        _ => "other".into(),
    }
}
