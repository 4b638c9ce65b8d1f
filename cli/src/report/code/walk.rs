//! Follows the stack pointer through one function, and through the helpers that are part of it.
//!
//! Compilers reach each instruction at one depth, so it is visited once.

use super::instruction::{Change, Flow, Instruction, Operand, Operation, Register, SP, Target};
use crate::report::names::runs_in_callers_frame;
use crate::report::program::Symbol;
use std::collections::{BTreeSet, HashSet, VecDeque};

const MOST_NESTED_HELPERS: usize = 6;

/// What a figure for the stack leaves out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Gap {
    Recursion,
    /// Also calls to code without a symbol, as in a shared library.
    CallsThroughPointers,
    VariableFrames,
}

/// Functions go by their places among the program's symbols.
#[derive(Default)]
pub struct Usage {
    pub frame_bytes: i64,
    /// Each callee, with the bytes that are in use as it starts.
    pub calls: Vec<(usize, i64)>,
    /// One for each time that it enters a helper which runs in its frame.
    pub helpers: Vec<usize>,
    pub gaps: BTreeSet<Gap>,
}

pub struct Code<'a> {
    instructions: &'a [Instruction],
    symbols: &'a [Symbol],
    /// The functions, by address.
    order: Vec<usize>,
    /// What a call pushes.
    return_bytes: i64,
}

#[derive(Clone, Copy)]
enum Value {
    Number(i64),
    /// From the stack pointer as it was at the function's start.
    Stack(i64),
}

#[derive(Clone)]
struct State {
    sp: i64,
    known: Vec<(Register, Value)>,
}

impl State {
    fn value(&self, operand: Operand) -> Option<Value> {
        match operand {
            Operand::Register(SP) => Some(Value::Stack(self.sp)),
            Operand::Register(name) => self.known.iter().find(|it| it.0 == name).map(|it| it.1),
            Operand::Number(number) => Some(Value::Number(number)),
            Operand::Unknown => None,
        }
    }

    fn address(&self, (base, offset): Target) -> Option<u64> {
        let Value::Number(base) = self.value(base)? else { return None };
        Some(base.wrapping_add(offset) as u64)
    }

    /// Says whether the stack pointer is still known.
    fn apply(&mut self, Change { to, left, operation, right }: Change) -> bool {
        use Value::{Number, Stack};
        let result = match (self.value(left), operation, self.value(right)) {
            (Some(Number(a)), Operation::Add, Some(Number(b))) => a.checked_add(b).map(Number),
            (Some(Number(a)), Operation::Subtract, Some(Number(b))) => a.checked_sub(b).map(Number),
            (Some(Number(a)), Operation::ShiftLeft, Some(Number(b @ 0..32))) => {
                Some(Number(a << b))
            }
            (Some(Stack(a)), Operation::Add, Some(Number(b)))
            | (Some(Number(b)), Operation::Add, Some(Stack(a))) => a.checked_add(b).map(Stack),
            (Some(Stack(a)), Operation::Subtract, Some(Number(b))) => a.checked_sub(b).map(Stack),
            // The most that it can lose.
            (Some(Stack(a)), Operation::And, Some(Number(mask @ -4096..0))) => {
                a.checked_add(mask).map(Stack)
            }
            _ => None,
        };
        let result =
            result.filter(|it| !matches!(it, Stack(offset) if offset.unsigned_abs() > 1 << 30));
        self.known.retain(|(register, _)| *register != to);
        match (to, result) {
            (SP, Some(Stack(offset))) => self.sp = offset,
            // Start-up code sets it to an address.
            (SP, other) => return other.is_some(),
            _ => self.known.extend(result.map(|value| (to, value))),
        }
        true
    }
}

impl<'a> Code<'a> {
    pub fn new(
        instructions: &'a [Instruction],
        symbols: &'a [Symbol],
        return_bytes: i64,
    ) -> Code<'a> {
        let mut order = Vec::from_iter((0..symbols.len()).filter(|&it| symbols[it].is_function));
        order.sort_by_key(|&it| symbols[it].extent.start);
        Code { instructions, symbols, order, return_bytes }
    }

    pub fn usage_of(&self, symbol: usize) -> Usage {
        let (mut usage, own) = (Usage::default(), &self.symbols[symbol]);
        if own.is_function && !runs_in_callers_frame(&own.name) {
            let start = State { sp: 0, known: Vec::new() };
            Walk::new(self, symbol, 0, &mut usage).run(own.extent.start, start);
        }
        usage
    }

    fn function_at(&self, address: u64) -> Option<usize> {
        let started = self.order.partition_point(|&it| self.symbols[it].extent.start <= address);
        self.order[..started]
            .last()
            .copied()
            .filter(|&it| self.symbols[it].extent.contains(&address))
    }

    fn index_of(&self, address: u64) -> usize {
        self.instructions.partition_point(|instruction| instruction.address < address)
    }
}

struct Walk<'a> {
    code: &'a Code<'a>,
    symbol: usize,
    /// Zero in the function itself, and more in its helpers.
    nesting: usize,
    usage: &'a mut Usage,
    waiting: VecDeque<(usize, State)>,
    seen: HashSet<usize>,
    returned: Option<State>,
    /// At the last jump to an unknown place.
    at_table: Option<State>,
    deepest: Option<State>,
}

impl<'a> Walk<'a> {
    fn new(code: &'a Code<'a>, symbol: usize, nesting: usize, usage: &'a mut Usage) -> Walk<'a> {
        let (waiting, seen, returned, at_table, deepest) = Default::default();
        Walk { code, symbol, nesting, usage, waiting, seen, returned, at_table, deepest }
    }

    /// Gives the state in which it returns.
    fn run(mut self, address: u64, state: State) -> Option<State> {
        self.drain(self.code.index_of(address), state);
        if self.nesting > 0 {
            return self.returned.or(self.at_table);
        }
        // The cases of a table, and landing pads.
        let (extent, reached) = (&self.code.symbols[self.symbol].extent, self.seen.len());
        for index in self.code.index_of(extent.start)..self.code.index_of(extent.end) {
            let is_code = !matches!(self.code.instructions[index].flow, Flow::Data);
            if is_code && !self.seen.contains(&index) {
                self.drain(index, self.at_table.clone().or(self.deepest.clone())?);
            }
        }
        // Beyond one instruction of padding.
        if self.at_table.is_some() && self.seen.len() <= reached + 1 {
            self.usage.gaps.insert(Gap::CallsThroughPointers);
        }
        None
    }

    fn drain(&mut self, index: usize, state: State) {
        self.waiting.push_back((index, state));
        let extent = &self.code.symbols[self.symbol].extent;
        while let Some((index, state)) = self.waiting.pop_front() {
            let own = self.code.instructions.get(index).filter(|it| extent.contains(&it.address));
            if let Some(instruction) = own.filter(|_| self.seen.insert(index)) {
                self.step(index, instruction, state);
            }
        }
    }

    fn step(&mut self, index: usize, instruction: &Instruction, mut state: State) {
        if instruction.is_conditional {
            self.waiting.push_front((index + 1, state.clone()));
        }
        for &change in &instruction.changes {
            if !state.apply(change) {
                self.usage.gaps.insert(Gap::VariableFrames);
            }
        }
        self.usage.frame_bytes = self.usage.frame_bytes.max(-state.sp);
        if self.deepest.as_ref().is_none_or(|deepest| state.sp < deepest.sp) {
            self.deepest = Some(state.clone());
        }
        let extent = &self.code.symbols[self.symbol].extent;
        let is_inside = |address: &u64| extent.contains(address) && *address != extent.start;
        match instruction.flow {
            Flow::Data => _ = self.at_table.get_or_insert(state),
            Flow::Return => self.leave(state),
            Flow::Next => match self.code.instructions.get(index + 1) {
                // Assembly runs on from one routine into the next.
                Some(next) if next.address == extent.end && self.nesting > 0 => {
                    self.jump(next.address, state)
                }
                _ => self.waiting.push_front((index + 1, state)),
            },
            Flow::Jump(target) => match state.address(target) {
                Some(address) => self.jump(address, state),
                None => self.at_table = Some(state),
            },
            Flow::Call(target) => match state.address(target) {
                // Thumb-1 has no other far jump.
                Some(address) if is_inside(&address) && self.nesting == 0 => {
                    self.jump(address, state)
                }
                address => {
                    state.sp -= self.code.return_bytes;
                    // Last, because the callee may never return, and what follows is then another path's.
                    let after = self.enter(address, state);
                    self.waiting.extend(after.map(|after| (index + 1, after)));
                }
            },
        }
    }

    fn leave(&mut self, mut state: State) {
        state.sp += self.code.return_bytes;
        self.returned = Some(state);
    }

    fn jump(&mut self, address: u64, state: State) {
        if self.code.symbols[self.symbol].extent.contains(&address) {
            self.waiting.push_front((self.code.index_of(address), state));
        } else if let Some(after) = self.enter(Some(address), state) {
            self.returned = Some(after);
        }
    }

    /// Gives the state after the callee's return.
    fn enter(&mut self, address: Option<u64>, mut state: State) -> Option<State> {
        self.usage.frame_bytes = self.usage.frame_bytes.max(-state.sp);
        match address.and_then(|address| Some((address, self.code.function_at(address)?))) {
            Some((address, helper)) if runs_in_callers_frame(&self.code.symbols[helper].name) => {
                (self.nesting < MOST_NESTED_HELPERS).then_some(())?;
                self.usage.helpers.push(helper);
                return Walk::new(self.code, helper, self.nesting + 1, self.usage)
                    .run(address, state);
            }
            Some((_, callee)) => self.usage.calls.push((callee, (-state.sp).max(0))),
            None => _ = self.usage.gaps.insert(Gap::CallsThroughPointers),
        }
        state.sp += self.code.return_bytes;
        // A frame pointer outlives a call, but a number may not.
        state.known.retain(|(_, value)| matches!(value, Value::Stack(_)));
        Some(state)
    }
}
