//! Finds the functions whose inlining the build may depend on.
//!
//! Some code compiles or links only because stock inlining makes a value constant or a call dead.
//! From each such *demand*, this follows the operands and the guards backwards, through memory
//! and from parameters into callers. Every function met on the way, and all that it refers to,
//! keeps the stock decisions, so that it reaches the demand in the shape that stock gives it.
//!
//! Some assembly works only where stock leaves it. The functions that could come to hold it keep
//! the stock decisions too.

use super::{Stage, asm};
use crate::analysis::helpers::Processor;
use crate::analysis::{bytes, kin, names};
use auspex_llvm::{Attribute, Block, Function, Instruction, Linkage, Module, Opcode, Value};
use rustc_hash::FxHashSet;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Need<'ir> {
    /// This must fold as it does under stock inlining.
    Value(Value<'ir>),
    /// Whatever is stored through this pointer must.
    Contents(Value<'ir>),
    /// What other calls reveal about this value, by checking it and stopping, must.
    Checks(Value<'ir>),
    /// What global variables hold while this function runs must.
    Globals(Function<'ir>),
    /// Whether this block runs must.
    Guards(Block<'ir>),
    /// This is or holds a function that may not exist or compile, so each use is a demand.
    Absent(Value<'ir>),
    /// This function returns such a value.
    Returned(Function<'ir>),
    /// This function may come to hold assembly that cannot be moved or copied freely.
    Host(Function<'ir>),
    /// The calls to this function must, with their arguments.
    Calls(Function<'ir>),
    /// This function or constant, and all that it refers to, keeps the stock decisions.
    Stock(Value<'ir>),
}

#[derive(Default)]
struct Search<'ir> {
    seen: FxHashSet<Need<'ir>>,
    waiting: Vec<Need<'ir>>,
    found: Vec<Function<'ir>>,
    global_readers: FxHashSet<Function<'ir>>,
}

pub fn functions(module: Module, stage: Stage) -> Vec<Function> {
    let mut search = Search::default();
    for function in module.functions() {
        if may_be_absent(function, stage) {
            search.need(Need::Absent(*function));
            search.need(Need::Stock(*function));
        }
        for call in function.instructions().filter(|instruction| instruction.is_call()) {
            if asm::is_unrepeatable(call) || asm::is_crowded(call, module) {
                search.need(Need::Stock(*function));
                search.need(Need::Host(function));
            }
            if asm::is_picky(call) {
                search.demand(call);
            } else if asks_if_constant(call) {
                search.need(Need::Value(*call));
            }
        }
    }
    search.finish(module)
}

/// The functions whose inlining decides what is known about the arguments of `calls`.
pub fn feeding<'ir>(module: Module<'ir>, calls: &[Instruction<'ir>]) -> Vec<Function<'ir>> {
    let mut search = Search::default();
    calls.iter().for_each(|call| search.need(Need::Value(**call)));
    search.finish(module)
}

/// Other modules may hold the constants that fold a branch, an indirect call or a helper away.
pub fn foldable_at_link(module: Module) -> Vec<Function> {
    let may_fold = |function: &Function| {
        let processor = Processor::of(*function);
        function.blocks().any(|block| block.successors().len() > 1)
            || function.instructions().any(|instruction| {
                processor.helper(instruction).is_some()
                    || instruction.opcode() == Opcode::LLVMSelect
                    || (bytes::is_real_call(instruction) && instruction.callee().is_none())
            })
    };
    kin::around(module.definitions().filter(may_fold).map(Function::symbol))
}

/// A function that a remaining call to would fail the compile or the link.
fn may_be_absent(function: Function, stage: Stage) -> bool {
    let diagnosed = ["dontcall-error", "dontcall-warn"]
        .iter()
        .any(|name| function.string_attribute(name).is_some());
    // The C++ library defines its extern templates: code that uses them links at -O0 too.
    let is_in_library = || names::is_in_std(function) || names::is_std_thunk(function);
    // ThinLTO gives this linkage to what it imports too. Only C's `inline` is still in doubt then.
    let is_c_inline = || function.has(Attribute::InlineHint) && names::is_plain(function);
    let in_doubt = || if stage == Stage::AfterLink { is_c_inline() } else { !is_in_library() };
    diagnosed || (function.linkage() == Linkage::AvailableExternally && in_doubt())
}

/// The standard libraries ask only to pick the faster of two equal paths, and in Rust nothing else
/// can ask. They ask so deep down that following it would freeze most of a module.
fn asks_if_constant(call: Instruction) -> bool {
    call.intrinsic().is_some_and(|name| name.starts_with(b"is.constant"))
        && !names::is_in_std(call.function())
        && !names::is_rust(call.function())
}

fn reads_global(instruction: Instruction) -> bool {
    instruction.opcode() == Opcode::LLVMLoad
        && instruction.operands().any(|pointer| pointer.base_pointer().is_mutable_global())
}

/// The functions that read a global variable, themselves or through their callees.
fn global_readers(module: Module) -> FxHashSet<Function> {
    let mut waiting: Vec<_> =
        module.definitions().filter(|function| function.instructions().any(reads_global)).collect();
    let mut readers = FxHashSet::default();
    while let Some(function) = waiting.pop() {
        if readers.insert(function) {
            waiting.extend(references(function).map(Instruction::function));
        }
    }
    readers
}

impl<'ir> Search<'ir> {
    fn finish(mut self, module: Module<'ir>) -> Vec<Function<'ir>> {
        if !self.waiting.is_empty() {
            self.global_readers = global_readers(module);
        }
        while let Some(need) = self.waiting.pop() {
            self.follow(need);
        }
        self.found
    }

    fn need(&mut self, need: Need<'ir>) {
        if self.seen.insert(need) {
            self.waiting.push(need);
        }
    }

    fn demand(&mut self, instruction: Instruction<'ir>) {
        instruction.operands().for_each(|operand| self.need(Need::Value(operand)));
        self.need(Need::Guards(instruction.block()));
    }

    fn follow(&mut self, need: Need<'ir>) {
        match need {
            Need::Value(value) => self.follow_value(value),
            Need::Contents(pointer) => self.follow_contents(pointer),
            Need::Guards(block) => self.follow_guards(block),
            Need::Checks(value) => self.follow_checks(value),
            Need::Globals(function) => {
                // Any call that stays a call may write any global.
                self.need(Need::Stock(*function));
                if function.is_deletable() {
                    for user in references(function) {
                        self.need(Need::Globals(user.function()));
                    }
                }
            }
            Need::Absent(value) => value.users().for_each(|user| self.follow_absent_use(user)),
            Need::Calls(function) => {
                function.users().for_each(|user| match direct_call(user, function) {
                    Some(call) => self.demand(call),
                    None => self.follow_absent_use(user),
                })
            }
            Need::Returned(function) => {
                self.need(Need::Calls(function));
                references(function).for_each(|call| self.need(Need::Absent(*call)));
            }
            Need::Host(function) => {
                // Stock would copy a host that a model had kept small.
                for user in references(function) {
                    self.need(Need::Stock(*function));
                    self.need(Need::Host(user.function()));
                }
            }
            Need::Stock(constant) => {
                let function = constant.as_function().filter(|function| function.is_defined());
                self.found.extend(function);
                let inside = function
                    .into_iter()
                    .flat_map(Function::instructions)
                    .flat_map(|instruction| instruction.operands());
                for operand in
                    constant.operands().chain(inside).filter(|operand| operand.is_constant())
                {
                    self.need(Need::Stock(operand));
                }
            }
        }
    }

    fn follow_value(&mut self, value: Value<'ir>) {
        if value.is_pointer() {
            self.need(Need::Contents(value.base_pointer()));
        }
        if let Some(function) = value.parameter_of() {
            self.need(Need::Stock(*function));
            self.need(Need::Calls(function));
        } else if let Some(instruction) = value.as_instruction() {
            instruction.operands().for_each(|operand| self.need(Need::Value(operand)));
            if instruction.opcode() == Opcode::LLVMPHI {
                self.need(Need::Guards(instruction.block()));
            }
            let calls_reader =
                instruction.callee().is_some_and(|callee| self.global_readers.contains(&callee));
            if reads_global(instruction) || (calls_reader && !value.is_void()) {
                self.need(Need::Globals(instruction.function()));
            }
            if bytes::is_real_call(instruction) {
                self.need(Need::Checks(value));
            }
        } else if value.is_constant() {
            self.need(Need::Stock(value));
        }
    }

    fn follow_checks(&mut self, value: Value<'ir>) {
        for user in value.users().filter_map(Value::as_instruction) {
            match user.callee().filter(|callee| callee.is_defined()) {
                Some(callee) => self.need(Need::Stock(*callee)),
                None => self.need(Need::Checks(*user)),
            }
        }
    }

    /// `user` must go, or lead only to calls that stock inlines.
    fn follow_absent_use(&mut self, user: Value<'ir>) {
        let Some(instruction) = user.as_instruction() else {
            return self.need(Need::Absent(user));
        };
        self.demand(instruction);
        if instruction.opcode() == Opcode::LLVMRet {
            self.need(Need::Stock(*instruction.function()));
            self.need(Need::Returned(instruction.function()));
        } else if !instruction.is_call() && (user.is_pointer() || user.is_aggregate()) {
            self.need(Need::Absent(user));
        }
    }

    fn follow_contents(&mut self, pointer: Value<'ir>) {
        if pointer.is_constant() && !pointer.base_pointer().is_mutable_global() {
            return;
        }
        for user in pointer.users() {
            match user.as_instruction() {
                Some(load) if load.opcode() == Opcode::LLVMLoad => {}
                Some(marker) if bytes::is_marker(marker) => {}
                Some(writer) if writer.is_call() || writer.opcode() == Opcode::LLVMStore => {
                    // A store to a global is seen by another function only once it is inlined.
                    if pointer.is_constant() && writer.function().is_deletable() {
                        self.need(Need::Stock(*writer.function()));
                    }
                    self.need(Need::Value(user));
                }
                _ if user.is_pointer() => self.need(Need::Contents(user)),
                _ => {}
            }
        }
    }

    fn follow_guards(&mut self, block: Block<'ir>) {
        for predecessor in block.predecessors() {
            self.need(Need::Guards(predecessor));
            let terminator = predecessor.terminator();
            if let Some(condition) = terminator.condition() {
                self.need(Need::Value(condition));
            }
            // A landing pad is dead once its calls are seen not to throw.
            let unwinds_here = terminator.opcode() == Opcode::LLVMInvoke
                && predecessor.successors().last() == Some(block);
            if unwinds_here {
                self.demand(terminator);
            }
        }
        // A function that is emitted only if used is guarded by whatever guards its uses.
        let function = block.function();
        if function.is_deletable() && function.blocks().next() == Some(block) {
            for user in function.users() {
                match direct_call(user, function) {
                    Some(call) => self.need(Need::Guards(call.block())),
                    None => self.follow_absent_use(user),
                }
            }
        }
    }
}

/// The instructions that call `function` or pass it on.
fn references(function: Function) -> impl Iterator<Item = Instruction> {
    function.users().filter_map(Value::as_instruction)
}

fn direct_call<'ir>(user: Value<'ir>, function: Function<'ir>) -> Option<Instruction<'ir>> {
    user.as_instruction().filter(|call| call.callee() == Some(function))
}
