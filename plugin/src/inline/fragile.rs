//! Finds the functions whose inlining the build may depend on.
//!
//! Some code compiles or links only because stock inlining makes a value constant or a call dead.
//! From each such *demand*, this follows the operands and the guards backwards, through memory
//! and from parameters into callers. Every function met on the way, and all that it refers to,
//! keeps the stock decisions, so that it reaches the demand in the shape that stock gives it.

use super::bytes;
use crate::llvm::{Block, Function, Instruction, Linkage, Module, Opcode, Value};
use rustc_hash::FxHashSet;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Need<'ir> {
    /// This must fold as it does under stock inlining.
    Value(Value<'ir>),
    /// Whatever is stored through this pointer must.
    Contents(Value<'ir>),
    /// Whether this block runs must.
    Guards(Block<'ir>),
    /// This constant is or holds a function that may not exist, so each use is a demand.
    Absent(Value<'ir>),
    /// This function or constant, and all that it refers to, keeps the stock decisions.
    Stock(Value<'ir>),
}

#[derive(Default)]
struct Search<'ir> {
    seen: FxHashSet<Need<'ir>>,
    waiting: Vec<Need<'ir>>,
    found: Vec<Function<'ir>>,
}

pub fn functions(module: Module) -> Vec<Function> {
    let mut search = Search::default();
    for function in module.functions() {
        if may_be_absent(function) {
            search.need(Need::Absent(*function));
            search.need(Need::Stock(*function));
        }
        for call in function.instructions().filter(|instruction| instruction.is_call()) {
            if is_picky_asm(call) {
                search.demand(call);
            } else if call.intrinsic().is_some_and(|name| name.starts_with(b"is.constant")) {
                search.need(Need::Value(*call));
            }
        }
    }
    while let Some(need) = search.waiting.pop() {
        search.follow(need);
    }
    search.found
}

/// A function that a remaining call to would fail the compile or the link.
fn may_be_absent(function: Function) -> bool {
    let diagnosed = ["dontcall-error", "dontcall-warn"]
        .iter()
        .any(|name| function.string_attribute(name).is_some());
    // The C++ library defines its extern templates: code that uses them links at -O0 too.
    diagnosed || (function.linkage() == Linkage::AvailableExternally && !is_in_std(function))
}

pub fn is_in_std(function: Function) -> bool {
    [&b"_ZS"[..], b"_ZNS", b"_ZNKS", b"_ZNOS", b"_ZNKRS"]
        .iter()
        .any(|prefix| function.name().starts_with(prefix))
}

/// Assembly that needs an immediate operand, or whose directives may stop the build if it is live.
fn is_picky_asm(call: Instruction) -> bool {
    let Some((text, constraints)) = call.called().and_then(Value::as_asm) else { return false };
    // Targets have many letters for immediates, so only what surely takes a variable is trusted.
    let takes_variables = |constraint: &[u8]| {
        matches!(constraint.first(), None | Some(b'=' | b'~' | b'!' | b'{' | b'*' | b'0'..=b'9'))
            || (constraint.len() == 1 && b"rmqlxwf".contains(&constraint[0]))
            || constraint == b"rm"
    };
    let stops = |directive: &[u8]| text.windows(directive.len()).any(|window| window == directive);
    !constraints.split(|&byte| byte == b',').all(takes_variables)
        || stops(b".err")
        || stops(b".abort")
        || stops(b".warning")
}

/// Assembly with a named label or a directive, which may not assemble twice.
pub fn may_define_symbols(call: Instruction) -> bool {
    let Some((text, _)) = call.called().and_then(Value::as_asm) else { return false };
    let text = String::from_utf8_lossy(text);
    text.split(['\n', ';']).map(str::trim).any(|statement| {
        let mut labels = statement.split(':').rev().skip(1);
        statement.starts_with('.')
            || statement.contains('=')
            || labels.any(|label| is_symbol(label.trim()))
    })
}

/// Numbered labels may repeat, and an operand with a colon has spaces or sigils before it.
fn is_symbol(label: &str) -> bool {
    !label.bytes().all(|byte| byte.is_ascii_digit()) && !label.contains([' ', '\t', '%', '{', ','])
}

impl<'ir> Search<'ir> {
    fn need(&mut self, need: Need<'ir>) {
        if self.seen.insert(need) {
            self.waiting.push(need);
        }
    }

    fn demand(&mut self, instruction: Instruction<'ir>) {
        self.need(Need::Value(*instruction));
        self.need(Need::Guards(instruction.block()));
    }

    fn follow(&mut self, need: Need<'ir>) {
        match need {
            Need::Value(value) => self.follow_value(value),
            Need::Contents(pointer) => self.follow_contents(pointer),
            Need::Guards(block) => self.follow_guards(block),
            Need::Absent(constant) => {
                for user in constant.users() {
                    match user.as_instruction() {
                        Some(instruction) => self.demand(instruction),
                        None => self.need(Need::Absent(user)),
                    }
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
            for call in references(function) {
                self.demand(call);
            }
        } else if let Some(instruction) = value.as_instruction() {
            instruction.operands().for_each(|operand| self.need(Need::Value(operand)));
            if instruction.opcode() == Opcode::LLVMPHI {
                self.need(Need::Guards(instruction.block()));
            }
        } else if value.is_constant() {
            self.need(Need::Stock(value));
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
            if let Some(condition) = predecessor.terminator().condition() {
                self.need(Need::Value(condition));
            }
        }
        // A function that is emitted only if used is guarded by whatever guards its uses.
        let function = block.function();
        if function.is_deletable() && function.blocks().next() == Some(block) {
            for user in references(function) {
                self.need(Need::Guards(user.block()));
            }
        }
    }
}

/// The instructions that call `function` or pass it on.
fn references(function: Function) -> impl Iterator<Item = Instruction> {
    function.users().filter_map(Value::as_instruction)
}
