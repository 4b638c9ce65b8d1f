//! Finds the functions whose inlining the build may depend on.
//!
//! Some code compiles or links only because stock inlining makes a value constant or a call dead.
//! From each such *demand*, this follows the operands and the guards backwards, through memory
//! and from parameters into callers. Every function met on the way, and all that it refers to,
//! keeps the stock decisions, so that it reaches the demand in the shape that stock gives it.
//!
//! Some assembly works only where stock leaves it. The functions that could come to hold it keep
//! the stock decisions too.

use super::bytes;
use crate::llvm::{Block, Function, Instruction, Linkage, Module, Opcode, Value};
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

pub fn functions(module: Module) -> Vec<Function> {
    // BPF cannot express many calls, and its stack holds 512 bytes.
    if module.triple().starts_with("bpf") {
        return module.definitions().collect();
    }
    let mut search = Search::default();
    for function in module.functions() {
        if may_be_absent(function) {
            search.need(Need::Absent(*function));
            search.need(Need::Stock(*function));
        }
        for call in function.instructions().filter(|instruction| instruction.is_call()) {
            if is_unrepeatable_asm(call) || is_crowded_asm(call, module) {
                search.need(Need::Stock(*function));
                search.need(Need::Host(function));
            }
            if is_picky_asm(call) {
                search.demand(call);
            } else if asks_if_constant(call) {
                search.need(Need::Value(*call));
            }
        }
    }
    if !search.waiting.is_empty() {
        search.global_readers = global_readers(module);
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
    let is_in_library = || is_in_std(function) || is_std_thunk(function);
    diagnosed || (function.linkage() == Linkage::AvailableExternally && !is_in_library())
}

/// The standard libraries ask only to pick the faster of two equal paths, and in Rust nothing else
/// can ask. They ask so deep down that following it would freeze most of a module.
fn asks_if_constant(call: Instruction) -> bool {
    call.intrinsic().is_some_and(|name| name.starts_with(b"is.constant"))
        && !is_in_std(call.function())
        && !is_rust(call.function())
}

fn is_rust(function: Function) -> bool {
    let name = function.name();
    // The older mangling ends in `17h`, a hash of 16 digits and `E`.
    let has_hash = name.last_chunk::<20>().is_some_and(|end| end.starts_with(b"17h"));
    name.starts_with(b"_RN") || name.starts_with(b"_RIN") || (name.starts_with(b"_ZN") && has_hash)
}

/// Such as `_ZTv0_n24_NSdD1Ev`: offsets, and then the name of the function that it leads to.
fn is_std_thunk(function: Function) -> bool {
    function.name().strip_prefix(b"_ZT").is_some_and(|rest| {
        let offsets = rest.iter().take_while(|byte| b"vhn_0123456789".contains(byte)).count();
        rest[offsets..].starts_with(b"NS")
    })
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
    any_statement(call, |statement| {
        statement.starts_with('.') || statement.contains('=') || has_named_label(statement)
    })
}

/// Assembly that surely does not assemble twice.
fn is_unrepeatable_asm(call: Instruction) -> bool {
    any_statement(call, |statement| {
        [".macro", ".equiv", ".eqv"].iter().any(|directive| statement.starts_with(directive))
            || has_named_label(statement)
    })
}

fn any_statement(call: Instruction, test: impl Fn(&str) -> bool) -> bool {
    let Some((text, _)) = call.called().and_then(Value::as_asm) else { return false };
    // This is `%=`, a number that differs in each copy. The colon would be taken for a label's.
    let text = String::from_utf8_lossy(text).replace("${:uid}", "$uid");
    text.split(['\n', ';']).map(str::trim).any(test)
}

/// Numbered labels may repeat, and an operand with a colon has spaces or sigils before it.
fn has_named_label(statement: &str) -> bool {
    let Some((labels, _)) = statement.rsplit_once(':') else { return false };
    labels
        .split(':')
        .map(str::trim)
        .take_while(|label| !label.contains([' ', '\t', '%', '{', ',']))
        .any(|label| !label.bytes().all(|byte| byte.is_ascii_digit()) && !label.contains("$uid"))
}

/// Assembly that needs the registers which a function with a dynamic frame keeps for itself.
fn is_crowded_asm(call: Instruction, module: Module) -> bool {
    let Some((_, constraints)) = call.called().and_then(Value::as_asm) else { return false };
    let (frame_registers, most): (&[&str], _) = match module.pointer_bytes() {
        8 => (&["{bp}", "{rbp}", "{fp}", "{x29}"], 12),
        _ => (&["{bp}", "{ebp}", "{fp}", "{r7}", "{r11}"], 4),
    };
    let is_no_register = |constraint: &str| {
        ["memory}", "cc}", "flag}", "flags}", "fpsr}"].iter().any(|end| constraint.ends_with(end))
            || constraint.starts_with(|first: char| first.is_ascii_digit() || first == '!')
    };
    let constraints = String::from_utf8_lossy(constraints);
    frame_registers.iter().any(|register| constraints.contains(register))
        || constraints.split(',').filter(|constraint| !is_no_register(constraint)).count() > most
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
