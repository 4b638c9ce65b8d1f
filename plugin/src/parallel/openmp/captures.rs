//! What the function around a region shows of each value that the region captures.
//!
//! Clang passes a shared variable by address, so the optimiser reloads it after every store. If the
//! region only reads it and nothing else can point to it, `noalias` keeps it in a register, as it
//! would be in the same loop without OpenMP.

use super::object::Object;
use super::runtime::{FORK_CAPTURES, FORK_OUTLINED, OUTLINED_CAPTURES};
use super::site::{Site, is_fork};
use auspex_llvm::{Function, Instruction, Module, Opcode, Value};

const MAX_DEPTH: u32 = 12;

pub struct Capture<'ir> {
    pub object: Object<'ir>,
    /// A sealed variable that the region does not write.
    pub is_unaliased: bool,
    /// What the pointers in such a variable point into, by their offsets. Flang passes all that a
    /// region shares in one structure.
    pub pointees: Vec<(i64, Object<'ir>)>,
}

pub fn describe<'ir>(site: &Site<'ir>) -> Vec<Capture<'ir>> {
    let parameters = site.outlined.parameters().skip(OUTLINED_CAPTURES);
    let mut locals = Vec::new();
    let describe = |(place, (variable, parameter)): (usize, (Value<'ir>, Value<'ir>))| {
        let is_sealed = writes(variable).is_some()
            && site.captures().filter(|other| other.base_pointer() == variable).count() == 1;
        let is_unaliased = is_sealed && count_writes(parameter, true, 0) == Some(0);
        let mut object = |pointer| object(pointer, &mut locals, 0);
        let held = if is_unaliased { held_pointers(variable) } else { Vec::new() };
        Capture {
            object: if is_sealed { Object::Sealed(place) } else { object(variable) },
            is_unaliased,
            pointees: held.into_iter().map(|(offset, pointer)| (offset, object(pointer))).collect(),
        }
    };
    site.captures().zip(parameters).enumerate().map(describe).collect()
}

fn object<'ir>(pointer: Value<'ir>, locals: &mut Vec<Value<'ir>>, depth: u32) -> Object<'ir> {
    let base = pointer.base_pointer();
    if let Some(load) = base.as_opcode(Opcode::LLVMLoad) {
        let stored = only_value(load.operand(0)).filter(|_| depth < MAX_DEPTH);
        return stored.map_or(Object::Unknown, |stored| object(stored, locals, depth + 1));
    }
    match base.as_symbol() {
        Some(symbol) if symbol.is_variable() => Object::Global(symbol.name()),
        _ if base.is_own_object() => {
            locals.push(base);
            Object::Local(locals.iter().take_while(|&&local| local != base).count())
        }
        _ if base.parameter_of().is_some() => Object::Passed,
        _ => Object::Unknown,
    }
}

/// A pointer as a base and a constant offset.
pub fn split<'ir>(module: Module<'ir>, pointer: Value<'ir>) -> (Value<'ir>, i64) {
    let offset = module.offset(pointer).filter(|offset| offset.terms.is_empty());
    offset.map_or((pointer, 0), |offset| (offset.base, offset.fixed))
}

/// None unless every write to the variable is of a pointer, to a place of its own.
fn held_pointers<'ir>(variable: Value<'ir>) -> Vec<(i64, Value<'ir>)> {
    let Some(module) = variable.as_instruction().map(|it| it.function().module()) else {
        return Vec::new();
    };
    let fields =
        variable.users().filter(|&user| split(module, user).0 == variable).chain([variable]);
    let stores = fields.flat_map(Value::users).filter_map(|user| user.as_opcode(Opcode::LLVMStore));
    let held: Vec<(i64, Value)> =
        stores.map(|it| (split(module, it.operand(1)).1, it.operand(0))).collect();
    let is_alone = |&(offset, pointer): &(i64, Value)| {
        pointer.is_pointer()
            && held.iter().filter(|other| (other.0 - offset).abs() < 8).count() == 1
    };
    if writes(variable) == Some(held.len()) && held.iter().all(is_alone) {
        held
    } else {
        Vec::new()
    }
}

/// The pointer in a local variable that is written in just one place.
fn only_value(variable: Value) -> Option<Value> {
    let store = variable.users().find_map(|user| user.as_opcode(Opcode::LLVMStore))?;
    let holds_one = variable.as_instruction()?.allocated_type()?.is_plain_pointer();
    (holds_one && writes(variable) == Some(1) && store.operand(0).is_pointer())
        .then(|| store.operand(0))
}

/// How many places write a local variable. None if any other variable may point to it.
fn writes(variable: Value) -> Option<usize> {
    count_writes(*variable.as_opcode(Opcode::LLVMAlloca)?, false, 0)
}

/// None if `pointer` may be kept or passed out of sight. An outlined function keeps each of its
/// parameters in a slot.
fn count_writes<'ir>(pointer: Value<'ir>, is_outlined: bool, depth: u32) -> Option<usize> {
    (depth < MAX_DEPTH).then_some(())?;
    let in_outlined = |copies: Vec<Value>| -> Option<usize> {
        copies.into_iter().map(|copy| count_writes(copy, true, depth + 1)).sum()
    };
    let count = |user: Value<'ir>| {
        let user = user.as_instruction()?;
        match user.opcode() {
            Opcode::LLVMLoad => Some(0),
            Opcode::LLVMGetElementPtr => count_writes(*user, is_outlined, depth + 1),
            Opcode::LLVMStore if user.operand(0) != pointer => Some(1),
            Opcode::LLVMStore => in_outlined(reloads(user).filter(|_| is_outlined)?),
            _ if user.intrinsic_stem() == Some(b"lifetime") => Some(0),
            _ => in_outlined(receivers(user, pointer)?),
        }
    };
    pointer.users().map(count).sum()
}

/// The loads of a parameter from the slot in which clang keeps it.
fn reloads(store: Instruction) -> Option<Vec<Value>> {
    let slot = store.operand(1).as_opcode(Opcode::LLVMAlloca)?;
    let others = slot.users().filter(|&user| user != *store);
    others
        .map(|user| {
            user.as_opcode(Opcode::LLVMLoad).filter(|load| load.is_pointer()).map(|load| *load)
        })
        .collect()
}

/// The parameters of an outlined function that a call hands `pointer` to.
fn receivers<'ir>(call: Instruction<'ir>, pointer: Value<'ir>) -> Option<Vec<Value<'ir>>> {
    let (callee, arguments, parameters) = match is_fork(call) {
        true => (call.operand(FORK_OUTLINED).as_function()?, FORK_CAPTURES, OUTLINED_CAPTURES),
        false => (call.callee()?, 0, 0),
    };
    let is_outlined = |it: Function| {
        let is_named =
            [".omp_outlined", "..omp_par"].iter().any(|end| it.display_name().contains(end));
        it.is_defined() && it.symbol().is_local() && is_named
    };
    is_outlined(callee).then_some(())?;
    let pairs = call.arguments().skip(arguments).zip(callee.parameters().skip(parameters));
    Some(
        pairs
            .filter(|&(argument, _)| argument == pointer)
            .map(|(_, parameter)| parameter)
            .collect(),
    )
}
