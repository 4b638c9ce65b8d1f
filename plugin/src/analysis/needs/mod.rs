//! What a module needs from the link: undefined symbols, and the helpers of the compiler's runtime.
//!
//! A need can fold away, and a build may count on that: a link-time assertion calls a function
//! that does not exist. `anchors` finds the needs that might, and `effort::parity` tries them.

mod anchors;

use crate::analysis::flow::closure;
use crate::analysis::functions::{is_bare, is_for};
use crate::analysis::helpers::{Family, Processor};
use crate::analysis::{bytes, kin};
pub use anchors::in_doubt;
use auspex_llvm::{Function, Instruction, Linkage, Module, Opcode, Symbol, Type, Value};
use auspex_policy::target::Architecture;
use rustc_hash::FxHashSet;

/// No back end copies or fills this many bytes without a call.
const LONG_BYTES: i64 = 256;
/// With a C library at hand, nor does a back end call it for this few.
const SHORT_BYTES: i64 = 32;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Need {
    Symbol(Vec<u8>),
    Helper(Routine),
}

/// Instructions that agree in all of this lower to the same helper.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Routine {
    family: Family,
    opcode: u32,
    intrinsic: Vec<u8>,
    /// The widths of the first operand and of the result.
    bits: [u32; 2],
    /// A comparison's predicate, whether a fill is with zeros, or whether a counter is divided.
    variant: u32,
    /// Arm's library has routines of their own for memory that is aligned to 4 or 8 bytes.
    alignment: u64,
    /// With some constants, the back end does without the helper.
    constant: Option<i64>,
}

#[derive(Default)]
pub struct Needs(FxHashSet<Need>);

/// Tells the needs of one function's instructions.
#[derive(Clone, Copy)]
struct Lowering {
    processor: Processor,
    has_c_library: bool,
    is_arm: bool,
}

impl Needs {
    pub fn of(module: Module) -> Needs {
        Needs(with_holders(module).into_iter().map(|(need, _)| need).collect())
    }

    /// Whether a link that meets these meets `need` too.
    pub fn cover(&self, need: &Need) -> bool {
        self.0.contains(need)
            || matches!(need, Need::Helper(routine)
                if self.0.contains(&Need::Helper(Routine { constant: None, ..routine.clone() })))
    }
}

impl Lowering {
    fn of(function: Function) -> Lowering {
        let is_arm = is_for(function.module(), Architecture::Arm) && is_bare(function.module());
        Lowering {
            processor: Processor::of(function),
            has_c_library: has_c_library(function),
            is_arm,
        }
    }

    fn need(&self, instruction: Instruction) -> Option<Need> {
        if instruction.opcode() == Opcode::LLVMResume {
            return Some(Need::Symbol(b"_Unwind_Resume".to_vec()));
        }
        if instruction.opcode() == Opcode::LLVMAlloca {
            return gets_canary(instruction).then(|| Need::Symbol(b"__stack_chk_fail".to_vec()));
        }
        let helper = self.processor.helper(instruction)?;
        let is_memory = helper.family == Family::Memory;
        let number = || instruction.operand(if is_memory { 2 } else { 1 }).as_i64().unwrap_or(0);
        let constant = helper.by_constant.then(number);
        if is_memory && self.has_c_library && constant.is_some_and(|bytes| bytes <= SHORT_BYTES) {
            return None;
        }
        let clears = is_memory && instruction.operand(1).is_zero();
        let counts = instruction.opcode() == Opcode::LLVMURem && may_count(instruction.operand(0));
        let pointers =
            (0..2).filter(|&it| is_memory && self.is_arm && instruction.operand(it).is_pointer());
        let alignment = pointers.map(|it| alignment(instruction, it)).min();
        Some(Need::Helper(Routine {
            alignment: alignment.filter(|&bytes| bytes >= 4).map_or(1, |bytes| bytes.min(8)),
            family: helper.family,
            opcode: instruction.opcode() as u32,
            intrinsic: instruction.intrinsic_stem().unwrap_or_default().to_vec(),
            bits: [instruction.operand(0).scalar_bits(), instruction.scalar_bits()],
            variant: instruction.real_predicate().map_or((clears || counts).into(), |it| it as u32),
            constant: constant.filter(|&bytes| !is_memory || bytes < LONG_BYTES),
        }))
    }
}

/// Arm's back end aligns an object of the module to a word, if a call is given all of it.
fn alignment(call: Instruction, index: usize) -> u64 {
    let pointer = call.operand(index);
    let is_own = pointer.as_opcode(Opcode::LLVMAlloca).is_some()
        || pointer.as_symbol().is_some_and(Symbol::is_emitted);
    call.argument_alignment(index as u32).max(if is_own { 4 } else { 1 })
}

/// Whether the stack protector guards this object, if the optimiser leaves it in memory.
fn gets_canary(object: Instruction) -> bool {
    let has = |name| object.function().has_attribute_named(name);
    let holds = |part: &[u8]| {
        let text = object.allocated_type().map(Type::text).unwrap_or_default();
        text.windows(part.len()).any(|it| it == part)
    };
    match () {
        _ if has("sspstrong") => holds(b"[") || is_address_taken(*object),
        _ => has("ssp") && object.alloca_bytes() >= 8 && holds(b" x i8]"),
    }
}

fn is_address_taken(pointer: Value) -> bool {
    pointer.users().filter_map(Value::as_instruction).any(|user| match user.opcode() {
        Opcode::LLVMGetElementPtr => is_address_taken(*user),
        _ => user.accessed_pointer() != Some(pointer) && !bytes::is_marker(user),
    })
}

/// Strength reduction can turn the remainder of a loop's counter into a quotient.
fn may_count(value: Value) -> bool {
    use Opcode::*;
    let sources = |it: Value| {
        it.as_instruction().is_some_and(|it| {
            matches!(it.opcode(), LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMZExt | LLVMTrunc)
        })
    };
    let terms = closure([value], |it| it.operands().filter(move |_| sources(it)));
    terms.into_iter().any(|it| it.as_opcode(LLVMPHI).is_some())
}

fn has_c_library(function: Function) -> bool {
    !is_bare(function.module()) && function.string_attribute("no-builtins").is_none()
}

/// Whether another module must define it.
fn is_external(symbol: Symbol) -> bool {
    !symbol.is_emitted() && !symbol.name().starts_with(b"llvm.")
}

/// What the object will hold whether or not anything in it refers to it.
fn roots<'ir>(module: Module<'ir>) -> impl Iterator<Item = Value<'ir>> {
    let is_aliased =
        |function: &Function| function.users().filter_map(Value::as_symbol).any(Symbol::is_alias);
    let functions =
        module.definitions().filter(move |it| it.linkage() == Linkage::Exported || is_aliased(it));
    let is_kept = |it: &Symbol| it.is_emitted() && !it.is_discardable();
    functions.map(|function| *function).chain(module.variables().filter(is_kept).map(|it| it.0))
}

/// Each need, with a function or a variable that has it.
pub fn with_holders(module: Module) -> Vec<(Need, Symbol)> {
    let mut found = Vec::new();
    closure(roots(module), |root| {
        let holder = root.as_symbol().expect("only symbols are followed");
        let (external, own): (Vec<_>, Vec<_>) =
            kin::mentioned(holder).into_iter().partition(|&it| is_external(it));
        found.extend(external.iter().map(|it| (Need::Symbol(it.name().to_vec()), holder)));
        if let Some(function) = root.as_function().filter(|function| function.is_defined()) {
            let lowering = Lowering::of(function);
            let needs = function.instructions().filter_map(|it| lowering.need(it));
            found.extend(needs.map(|need| (need, holder)));
        }
        own.into_iter().map(|symbol| symbol.0)
    });
    found
}
