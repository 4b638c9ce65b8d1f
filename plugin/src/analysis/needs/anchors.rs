//! A quick estimate of which needs stay however much is inlined and folded.
//!
//! It runs the module in the abstract from its exported functions, and knows of each value only how
//! much the optimiser could learn about it. It passes a branch only if that could not fold. A need
//! that it reaches is *anchored*. The others are in doubt.

use super::{Lowering, Need, Needs, has_c_library, is_external, roots, with_holders};
use crate::analysis::flow::{self, closure};
use crate::analysis::helpers::Family;
use crate::analysis::{bytes, names};
use auspex_llvm::{Block, Function, Instruction, Module, Opcode, Symbol, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::iter::successors;
use std::rc::Rc;

/// Past these, a call anchors nothing.
const MAX_CONTEXTS: u8 = 6;
const MAX_DEPTH: usize = 48;

/// What ends a program, or prints, with constant arguments in ordinary code.
const FAMILIAR: [&[u8]; 8] = [
    b"abort",
    b"exit",
    b"_exit",
    b"__assert_fail",
    b"__assert_func",
    b"puts",
    b"printf",
    b"perror",
];

/// For a pointer, this is also what holds for the memory behind it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Level {
    /// It may turn out to be a constant.
    Known,
    /// It is masked, which may decide a branch in another function.
    Ranged,
    /// It counts or was widened, which may simplify arithmetic on it.
    Counted,
    Opaque,
}

#[derive(Clone, Copy)]
struct Summary {
    result: Level,
    throws: bool,
}

struct Shape<'ir> {
    blocks: Vec<Block<'ir>>,
    /// Where all the paths from a block that return meet again.
    joins: FxHashMap<Block<'ir>, Block<'ir>>,
    lowering: Lowering,
}

#[derive(Default)]
struct Walk<'ir> {
    shapes: FxHashMap<Function<'ir>, Rc<Shape<'ir>>>,
    summaries: FxHashMap<(Function<'ir>, Vec<Level>), Summary>,
    contexts: FxHashMap<Function<'ir>, u8>,
    variables: FxHashMap<Value<'ir>, Level>,
    escaped: FxHashSet<Value<'ir>>,
    waiting: Vec<Value<'ir>>,
    anchored: Needs,
    depth: usize,
}

/// One run of one function.
#[derive(Default)]
struct Frame<'ir> {
    values: FxHashMap<Value<'ir>, Level>,
    /// What each stack object holds, and the block that last wrote it.
    objects: FxHashMap<Value<'ir>, (Level, Block<'ir>)>,
    /// The stack objects that are only loaded and stored whole, with the least level of each.
    slots: FxHashMap<Value<'ir>, Level>,
    reached: FxHashSet<Block<'ir>>,
}

/// The needs that inlining or folding might remove.
pub fn in_doubt(module: Module) -> Vec<Need> {
    let mut walk = Walk::default();
    roots(module).for_each(|root| walk.escape(root));
    while let Some(constant) = walk.waiting.pop() {
        walk.open(constant);
    }
    walk.anchor_unconditional_calls(module);

    let library = |need: &Need| match need {
        Need::Symbol(name) => library(name),
        Need::Helper(_) => None,
    };
    let linked: FxHashSet<_> = walk.anchored.0.iter().filter_map(library).collect();
    let is_settled = |need: &Need, holder: Symbol| match need {
        _ if walk.anchored.cover(need) => true,
        Need::Helper(routine) => {
            routine.family == Family::Memory && holder.0.as_function().is_some_and(has_c_library)
        }
        Need::Symbol(_) => library(need).is_some_and(|name| linked.contains(name)),
    };
    let needs = with_holders(module).into_iter();
    needs.filter(|(need, holder)| !is_settled(need, *holder)).map(|(need, _)| need).collect()
}

/// A link that has one symbol of these has the rest.
fn library(name: &[u8]) -> Option<&'static str> {
    match () {
        _ if names::is_rust_symbol(name) => Some("Rust"),
        _ if names::is_in_cpp_library(name) => Some("C++"),
        _ => None,
    }
}

/// A call that is told nothing and tells nothing. Its guard may fold for reasons that no estimate
/// sees, so only a call without a guard anchors its callee.
fn looks_like_assertion(call: Instruction, callee: Function) -> bool {
    let name = callee.name();
    call.is_unused()
        && call.arguments().all(Value::is_constant)
        && !FAMILIAR.contains(&name)
        && !names::is_in_cpp_library(name)
        && !names::is_rust_symbol(name)
}

/// The least level of a stack object that is only loaded and stored whole.
fn slot_level(object: Instruction) -> Option<Level> {
    let mut level = Level::Known;
    for user in object.users().filter_map(Value::as_instruction) {
        if user.accessed_pointer() != Some(*object) && !bytes::is_marker(user) {
            return None;
        }
        let reloads = |it: Value| {
            it.as_opcode(Opcode::LLVMLoad).is_some_and(|load| load.operand(0) == *object)
        };
        if user.opcode() == Opcode::LLVMStore && user.operand(0).operands().any(reloads) {
            level = Level::Counted;
        }
    }
    Some(level)
}

/// What another function makes of it.
fn passed(level: Level) -> Level {
    if level == Level::Ranged { Level::Known } else { level }
}

impl<'ir> Walk<'ir> {
    /// Code that the optimiser cannot see may use this constant.
    fn escape(&mut self, constant: Value<'ir>) {
        let has_address = constant.as_symbol().is_some() || constant.operands().len() > 0;
        if constant.is_constant() && has_address && self.escaped.insert(constant) {
            self.waiting.push(constant);
        }
    }

    fn open(&mut self, constant: Value<'ir>) {
        match (constant.as_symbol(), constant.as_function()) {
            (Some(symbol), _) if is_external(symbol) => self.anchor(symbol),
            (_, Some(function)) if function.is_defined() => {
                self.contexts.remove(&function);
                self.run(function, function.parameters().map(|_| Level::Opaque).collect());
            }
            _ => constant.operands().for_each(|part| self.escape(part)),
        }
    }

    fn anchor(&mut self, symbol: Symbol) {
        self.anchored.0.insert(Need::Symbol(symbol.name().to_vec()));
    }

    fn anchor_unconditional_calls(&mut self, module: Module<'ir>) {
        closure(roots(module).filter_map(Value::as_function), |function| {
            if is_external(function.symbol()) {
                self.anchor(function.symbol());
            }
            if !function.symbol().is_emitted() {
                return Vec::new();
            }
            let shape = self.shape(function);
            let spine = successors(Some(function.entry()), |block| shape.joins.get(block).copied());
            spine.flat_map(Block::instructions).filter_map(Instruction::callee).collect()
        });
    }

    fn shape(&mut self, function: Function<'ir>) -> Rc<Shape<'ir>> {
        let describe = || {
            let blocks = flow::reverse_post_order(function);
            let joins = flow::post_dominators(&blocks).into_iter().collect();
            Rc::new(Shape { blocks, joins, lowering: Lowering::of(function) })
        };
        self.shapes.entry(function).or_insert_with(describe).clone()
    }

    fn run(&mut self, function: Function<'ir>, arguments: Vec<Level>) -> Summary {
        let key = (function, arguments);
        if let Some(&summary) = self.summaries.get(&key) {
            return summary;
        }
        let mut summary = Summary { result: Level::Known, throws: false };
        let contexts = self.contexts.entry(function).or_default();
        if *contexts == MAX_CONTEXTS || self.depth == MAX_DEPTH {
            return summary;
        }
        *contexts += 1;
        // A recursive call stays a call.
        self.summaries.insert(key.clone(), Summary { result: Level::Opaque, throws: true });
        self.depth += 1;

        let (shape, mut frame) = (self.shape(function), Frame::default());
        frame.values.extend(function.parameters().zip(key.1.iter().copied()));
        frame.reached.insert(function.entry());
        let mut returns = 0;
        for block in &shape.blocks {
            if !frame.reached.contains(block) {
                continue;
            }
            frame.reached.extend(shape.joins.get(block));
            for instruction in block.instructions() {
                let Summary { result, throws } = self.step(instruction, &mut frame);
                if result != Level::Known {
                    frame.values.insert(*instruction, result);
                }
                if let Some(need) = shape.lowering.need(instruction)
                    && self.keeps_helper(instruction, &frame)
                {
                    self.anchored.0.insert(need);
                }
                match instruction.opcode() {
                    Opcode::LLVMRet => {
                        returns += 1;
                        summary.result = if returns > 1 { Level::Opaque } else { passed(result) };
                    }
                    Opcode::LLVMResume => summary.throws = true,
                    Opcode::LLVMInvoke => {
                        frame.reached.extend(block.successors().take(1 + usize::from(throws)));
                    }
                    _ if instruction != block.terminator() => summary.throws |= throws,
                    _ if instruction.condition().is_some() && result == Level::Known => {}
                    _ => frame.reached.extend(block.successors()),
                }
            }
        }
        self.depth -= 1;
        self.summaries.insert(key, summary);
        summary
    }

    fn keeps_helper(&mut self, instruction: Instruction<'ir>, frame: &Frame<'ir>) -> bool {
        let inputs = instruction.operands().filter(|operand| !operand.is_constant());
        let opaque: Vec<_> = inputs.map(|it| self.level(it, frame) == Level::Opaque).collect();
        // A copy of a fixed length stays if either end does.
        let is_fixed_copy =
            bytes::is_memory_intrinsic(instruction) && instruction.operand(2).is_constant();
        instruction.opcode() == Opcode::LLVMResume
            || (opaque.contains(&true) && (is_fixed_copy || !opaque.contains(&false)))
    }

    fn level(&mut self, value: Value<'ir>, frame: &Frame<'ir>) -> Level {
        let base = if value.is_pointer() { value.base_pointer() } else { value };
        if value.is_constant() {
            return match base.as_symbol() {
                _ if value.as_absolute_address().is_some() => Level::Opaque,
                Some(symbol) if symbol.is_variable() => self.variable_level(symbol),
                _ => Level::Known,
            };
        }
        let own = frame.values.get(&value).copied().unwrap_or(Level::Known);
        frame.objects.get(&base).map_or(own, |&(held, _)| held.max(own))
    }

    /// One that this module alone sees, and sets only to constants, may fold away.
    fn variable_level(&mut self, variable: Symbol<'ir>) -> Level {
        let is_plain = |user: Value| match user.as_instruction() {
            Some(load) if load.is_simple_load() => true,
            Some(store) => store.opcode() == Opcode::LLVMStore && store.operand(0).is_integer(),
            None => false,
        };
        let judge = || {
            let is_fixed = variable.is_emitted() && !variable.0.is_mutable_global();
            let may_fold = is_fixed || (variable.is_local() && variable.0.users().all(is_plain));
            if may_fold { Level::Known } else { Level::Opaque }
        };
        *self.variables.entry(variable.0).or_insert_with(judge)
    }

    fn step(&mut self, instruction: Instruction<'ir>, frame: &mut Frame<'ir>) -> Summary {
        use Opcode::*;
        if instruction.is_call() {
            return self.call(instruction, frame);
        }
        let (mut most, mut has_known_input) = (Level::Known, false);
        for operand in instruction.operands().filter(|operand| !operand.is_label()) {
            let level = self.level(operand, frame);
            most = most.max(level);
            has_known_input |= level == Level::Known && !operand.is_constant();
        }
        let result = match instruction.opcode() {
            LLVMAlloca => {
                frame.slots.extend(slot_level(instruction).map(|least| (*instruction, least)));
                Level::Known
            }
            LLVMStore => {
                self.store(instruction.operand(0), instruction.operand(1), instruction, frame)
            }
            LLVMLoad if !instruction.is_simple_load() => Level::Opaque,
            LLVMLandingPad => {
                instruction.function().personality().into_iter().for_each(|it| self.escape(it));
                Level::Opaque
            }
            LLVMAtomicRMW | LLVMAtomicCmpXchg | LLVMVAArg => Level::Opaque,
            LLVMPHI => {
                let ways = instruction.incoming().filter(|(_, from)| frame.reached.contains(from));
                let place = |(value, _): (Value<'ir>, _)| value.as_instruction();
                let mut steps = instruction.incoming().filter_map(place);
                match ways.count() {
                    _ if steps.any(|step| step.operands().any(|it| it == *instruction)) => {
                        most.max(Level::Counted)
                    }
                    0 | 1 => most,
                    _ => Level::Opaque,
                }
            }
            LLVMAnd | LLVMMul | LLVMSelect if has_known_input => Level::Known,
            LLVMAnd | LLVMURem if instruction.operand(1).is_constant() => most.min(Level::Ranged),
            LLVMZExt if instruction.integer_bits() >= 64 => most.min(Level::Counted),
            LLVMICmp if most != Level::Known => Level::Opaque,
            _ => most,
        };
        if result != Level::Known {
            instruction.operands().for_each(|operand| self.escape(operand));
        }
        Summary { result, throws: false }
    }

    /// Says how much the optimiser knows of the place that is written.
    fn store(
        &mut self,
        stored: Value<'ir>,
        pointer: Value<'ir>,
        writer: Instruction<'ir>,
        frame: &mut Frame<'ir>,
    ) -> Level {
        let (object, here) = (pointer.base_pointer(), writer.block());
        if object.as_opcode(Opcode::LLVMAlloca).is_none() {
            return self.level(pointer, frame);
        }
        let new = self.level(stored, frame);
        let level = match (frame.slots.get(&object), frame.objects.get(&object)) {
            (Some(Level::Known), Some(&(_, there))) if there != here => Level::Opaque,
            (Some(&least), _) => new.max(least),
            (None, Some(&(old, _))) => old.min(new),
            (None, None) => new,
        };
        frame.objects.insert(object, (level, here));
        Level::Known
    }

    fn call(&mut self, call: Instruction<'ir>, frame: &mut Frame<'ir>) -> Summary {
        let known = Summary { result: Level::Known, throws: false };
        if bytes::is_marker(call) && call.is_void() {
            return known;
        }
        if bytes::is_memory_intrinsic(call) {
            let result = self.store(call.operand(1), call.operand(0), call, frame);
            if result != Level::Known {
                call.arguments().for_each(|argument| self.escape(argument));
            }
            return known;
        }
        let levels: Vec<_> = call.arguments().map(|it| self.level(it, frame)).collect();
        let most = levels.iter().copied().max().unwrap_or(Level::Known);
        if call.intrinsic().is_some() {
            return Summary { result: most, throws: false };
        }
        let called = call.called().expect("it is a call");
        let (summary, blurs) = match call.callee() {
            Some(callee) if callee.symbol().is_emitted() => {
                let is_variable = |it: &Value| {
                    let base = it.base_pointer();
                    let is_borrowed = |it: Symbol| it.is_variable() && is_external(it);
                    base.is_mutable_global() || base.as_symbol().is_some_and(is_borrowed)
                };
                call.arguments().filter(is_variable).for_each(|argument| self.escape(argument));
                let summary = self.run(callee, levels.into_iter().map(passed).collect());
                let throws = summary.throws && call.may_unwind();
                let blurs = most == Level::Opaque && !call.arguments().any(Value::is_integer);
                (Summary { throws, ..summary }, blurs)
            }
            None if called.as_asm().is_none() && self.level(called, frame) == Level::Known => {
                (known, false)
            }
            callee => {
                if let Some(callee) = callee.filter(|&it| !looks_like_assertion(call, it)) {
                    self.anchor(callee.symbol());
                }
                call.arguments().for_each(|argument| self.escape(argument));
                let lowering = self.shape(call.function()).lowering;
                let objects = call
                    .arguments()
                    .filter_map(|it| it.base_pointer().as_opcode(Opcode::LLVMAlloca));
                self.anchored.0.extend(objects.filter_map(|object| lowering.need(object)));
                (Summary { result: Level::Opaque, throws: call.may_unwind() }, true)
            }
        };
        if blurs {
            let objects = call.arguments().map(Value::base_pointer);
            let objects = objects.filter(|it| it.as_opcode(Opcode::LLVMAlloca).is_some());
            frame.objects.extend(objects.map(|object| (object, (Level::Opaque, call.block()))));
        }
        summary
    }
}
