//! The module as one list of the instructions that can be outlined, cut into straight runs.
//!
//! A constant offset from a pointer is no step of its own but a property of each operand that uses
//! it, as it is in native code. So it does not matter where the optimiser left it.

use crate::size::merge::lowering;
use crate::size::merge::rules::{Mobility, Rules, is_hint};
use crate::size::merge::tokens::{Token, push_operation};
use auspex_llvm::{Block, Function, Instruction, Keep, Module, Opcode, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

pub struct Host<'ir> {
    pub function: Function<'ir>,
    pub first_step: usize,
    pub is_leaf: bool,
    /// A call from here may be handed a pointer into the frame.
    pub has_stack_objects: bool,
}

pub struct Step<'ir> {
    pub instruction: Instruction<'ir>,
    pub host: usize,
    /// Steps with equal numbers differ only in their mentions.
    pub operation: usize,
    pub mentions: Range<usize>,
    pub bytes: i32,
    pub is_call: bool,
    /// The first step that is not in the same run.
    pub run_end: usize,
    /// The last step that uses the result. `usize::MAX` if something outside the run does.
    pub last_use: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// This operand is a constant that may become a parameter.
    Constant(usize),
    Variable(usize),
    Result,
}

/// One appearance of a value in a step.
pub struct Mention<'ir> {
    pub role: Role,
    pub value: Value<'ir>,
    /// The bytes that the operand adds to `value`.
    pub offset: i64,
    /// The mention of the same value before this one in the run.
    pub previous: Option<usize>,
    pub step: usize,
}

#[derive(Default)]
pub struct Stream<'ir> {
    pub hosts: Vec<Host<'ir>>,
    pub steps: Vec<Step<'ir>>,
    pub mentions: Vec<Mention<'ir>>,
    pub operations: Vec<Vec<Token<'ir>>>,
}

struct Reader<'a, 'ir> {
    rules: &'a Rules<'ir>,
    stream: Stream<'ir>,
    operations: FxHashMap<Vec<Token<'ir>>, usize>,
    tokens: Vec<Token<'ir>>,
    run_start: usize,
    /// For each value in the run: its last mention, and how often it has been an operand.
    seen: FxHashMap<Value<'ir>, (usize, usize)>,
    ended_objects: Vec<Value<'ir>>,
}

/// The base and the bytes of a constant offset that is not a step.
pub fn folded<'ir>(pointer: Value<'ir>, module: Module<'ir>) -> Option<(Value<'ir>, i64)> {
    let constant_offset = |pointer: Value<'ir>| {
        pointer.as_opcode(Opcode::LLVMGetElementPtr)?;
        module.offset(pointer).filter(|offset| {
            offset.terms.is_empty() && offset.in_bounds && offset.fixed.unsigned_abs() < 1 << 30
        })
    };
    let offset = constant_offset(pointer)?;
    let base_is_plain = !offset.base.is_constant() && constant_offset(offset.base).is_none();
    base_is_plain.then_some((offset.base, offset.fixed))
}

pub fn starts_lifetime(instruction: Instruction) -> bool {
    instruction.intrinsic().is_some_and(|name| name.starts_with(b"lifetime.start"))
}

impl<'ir> Stream<'ir> {
    pub fn of(rules: &Rules<'ir>) -> Self {
        let mut reader = Reader {
            rules,
            stream: Stream::default(),
            operations: FxHashMap::default(),
            tokens: Vec::new(),
            run_start: 0,
            seen: FxHashMap::default(),
            ended_objects: Vec::new(),
        };
        for function in rules.module.definitions().filter(|&function| rules.may_change(function)) {
            reader.read(function);
        }
        reader.stream
    }

    /// The mentions of `length` steps from `start`.
    pub fn span(&self, start: usize, length: usize) -> Range<usize> {
        self.steps[start].mentions.start..self.steps[start + length - 1].mentions.end
    }
}

impl<'ir> Reader<'_, 'ir> {
    fn read(&mut self, function: Function<'ir>) {
        let rules = self.rules;
        let mut host = Host {
            function,
            first_step: self.stream.steps.len(),
            is_leaf: true,
            has_stack_objects: rules.takes_copies(function) || function.is_variadic(),
        };
        let reachable = reachable(function);
        let mut code = Vec::new();
        for block in function.blocks() {
            // In an unreachable block, a value may be used before it is defined.
            let is_reachable = reachable.contains(&block);
            for instruction in block.instructions() {
                let mobility = rules.mobility(instruction);
                if mobility == Mobility::Pinned {
                    return;
                }
                host.is_leaf &= !is_real_call(instruction);
                host.has_stack_objects |= instruction.opcode() == Opcode::LLVMAlloca;
                code.extend(is_reachable.then_some((instruction, mobility)));
            }
        }
        self.stream.hosts.push(host);
        let context = Token::Attributes(rules.keep(function.attributes(), Keep::OnlyFunction));
        let delicate = lowering::delicate(function, &rules.target);
        for (instruction, mobility) in code {
            match mobility {
                _ if delicate.contains(&instruction) => self.end_run(),
                Mobility::Portable if folded(*instruction, rules.module).is_some() => {}
                Mobility::Portable => self.add(instruction, context),
                _ if self.may_pass_over(instruction) => {}
                _ => self.end_run(),
            }
        }
    }

    /// A lifetime may start before the new call and end after it, unless it starts anew.
    fn may_pass_over(&mut self, instruction: Instruction<'ir>) -> bool {
        if starts_lifetime(instruction) {
            return !self.ended_objects.contains(&instruction.operand(0));
        }
        let ends = instruction.intrinsic().is_some_and(|name| name.starts_with(b"lifetime.end"));
        self.ended_objects.extend(ends.then(|| instruction.operand(0)));
        (ends && self.ended_objects.len() < 64) || is_hint(instruction)
    }

    fn add(&mut self, instruction: Instruction<'ir>, context: Token<'ir>) {
        let (rules, first_mention) = (self.rules, self.stream.mentions.len());
        self.tokens.clear();
        self.tokens.push(context);
        push_operation(&mut self.tokens, instruction, rules, Token::Constant);
        let callee = instruction.is_call().then(|| instruction.arguments().len());
        for (index, operand) in instruction.operands().enumerate() {
            let token = if !operand.is_constant() {
                let (value, offset) = folded(operand, rules.module).unwrap_or((operand, 0));
                self.mention(Role::Variable(index), value, offset);
                Token::Type(operand.type_of())
            } else if Some(index) != callee && rules.may_vary(instruction, index, operand) {
                self.mention(Role::Constant(index), operand, 0);
                Token::Slot(operand.type_of())
            } else {
                Token::Constant(operand)
            };
            self.tokens.push(token);
        }
        if !instruction.is_void() {
            self.mention(Role::Result, *instruction, 0);
        }
        let operation = self.operations.get(&self.tokens).copied().unwrap_or_else(|| {
            self.operations.insert(self.tokens.clone(), self.stream.operations.len());
            self.stream.operations.push(self.tokens.clone());
            self.stream.operations.len() - 1
        });
        self.stream.steps.push(Step {
            instruction,
            host: self.stream.hosts.len() - 1,
            operation,
            mentions: first_mention..self.stream.mentions.len(),
            bytes: rules.target.instruction_bytes(instruction),
            is_call: is_real_call(instruction),
            run_end: 0,
            last_use: 0,
        });
    }

    fn mention(&mut self, role: Role, value: Value<'ir>, offset: i64) {
        let (position, step) = (self.stream.mentions.len(), self.stream.steps.len());
        let mut previous = None;
        if !matches!(role, Role::Constant(_)) {
            let (last, uses) = self.seen.entry(value).or_insert((position, 0));
            previous = (*last != position).then_some(*last);
            *last = position;
            *uses += usize::from(role != Role::Result);
        }
        self.stream.mentions.push(Mention { role, value, offset, previous, step });
    }

    fn end_run(&mut self) {
        let (module, run_end) = (self.rules.module, self.stream.steps.len());
        for step in &mut self.stream.steps[self.run_start..] {
            step.run_end = run_end;
            let Some(&(last, uses_here)) = self.seen.get(&*step.instruction) else { continue };
            let uses_through = |user| match folded(user, module) {
                Some(_) => user.users().count().max(1),
                None => 1,
            };
            let uses: usize = step.instruction.users().map(uses_through).sum();
            step.last_use =
                if uses == uses_here { self.stream.mentions[last].step } else { usize::MAX };
        }
        if self.run_start < run_end {
            self.seen.clear();
            // Clearing takes time in proportion to the longest run so far.
            self.seen.shrink_to(64);
        }
        self.run_start = run_end;
        self.ended_objects.clear();
    }
}

fn is_real_call(instruction: Instruction) -> bool {
    instruction.is_call() && instruction.intrinsic().is_none()
}

fn reachable(function: Function) -> FxHashSet<Block> {
    let mut waiting: Vec<Block> = function.blocks().take(1).collect();
    let mut found = FxHashSet::default();
    while let Some(block) = waiting.pop() {
        if found.insert(block) {
            waiting.extend(block.successors());
        }
    }
    found
}
