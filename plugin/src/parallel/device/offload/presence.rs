//! Which bytes of a section the runtime must be asked about, to know that none of it is on the
//! device. `omp_target_is_present` looks at one byte.

use super::super::site::is_target_region;
use super::Legal;
use super::effects::Use;
use super::launch::Constructs;
use super::maps::{Entry, flag};
use crate::analysis::flow::closure;
use auspex_llvm::{Module, Opcode, Value};

/// Many more would take as long as a launch.
const MAX_PROBES: u64 = 32;

/// Their offsets from the section's start.
pub fn probes<'ir>(
    module: Module<'ir>,
    entry: &Entry<'ir>,
    usage: Option<&Use>,
    constructs: &Constructs<'ir>,
) -> Legal<Vec<i64>> {
    // The runtime stops a program whose explicit section is there only in part. For an implicit
    // one it takes that part, which has at least one whole access in it if it matters.
    let Some(&Use { grain, .. }) = usage.filter(|_| entry.has(flag::IMPLICIT)) else {
        return Ok(vec![0]);
    };
    match entry.bytes.as_i64().filter(|&bytes| (bytes as u64).div_ceil(grain) <= MAX_PROBES) {
        _ if is_only_launched(module, entry.start.base_pointer(), constructs) => Ok(vec![0]),
        Some(bytes) => Ok((0..bytes).step_by(grain as usize).collect()),
        None => Err("part of an array that no `map` clause names may be there already".into()),
    }
}

/// Whether its address gets to no data directive, and to no code that is not seen.
fn is_only_launched<'ir>(
    module: Module<'ir>,
    variable: Value<'ir>,
    constructs: &Constructs<'ir>,
) -> bool {
    let is_listed =
        |slot: Value<'ir>| constructs.0.iter().any(|it| it.lists_pointers_in(slot.base_pointer()));
    let mut escapes =
        !variable.is_alloca() && !variable.as_symbol().is_some_and(|it| it.is_local());
    // Each is a pointer into the variable, or a local variable that holds one.
    closure([(variable, false)], |(value, is_holder)| {
        let mut next = Vec::new();
        for user in value.users() {
            let instruction = user.as_instruction();
            let callee = instruction.and_then(|it| it.callee());
            match instruction.map(|it| it.opcode()) {
                Some(Opcode::LLVMLoad) => next.extend(is_holder.then_some((user, false))),
                Some(Opcode::LLVMStore)
                    if user.operand(0) != value || is_listed(user.operand(1)) => {}
                _ if instruction.is_some_and(|it| it.intrinsic_stem() == Some(b"lifetime")) => {}
                _ if is_holder => escapes = true,
                Some(Opcode::LLVMStore) if user.operand(1).is_alloca() => {
                    next.push((user.operand(1), true))
                }
                Some(Opcode::LLVMICmp) => {}
                _ if module.offset(user).is_some() => next.push((user, false)),
                _ => match callee {
                    Some(it) if is_target_region(it) || it.name().starts_with(b"llvm.mem") => {}
                    Some(it)
                        if it.is_defined()
                            && !it.is_variadic()
                            && !it.symbol().is_interposable() =>
                    {
                        let passed =
                            user.operands().zip(it.parameters()).filter(|it| it.0 == value);
                        next.extend(passed.map(|(_, parameter)| (parameter, false)));
                    }
                    _ => escapes = true,
                },
            }
        }
        next
    });
    !escapes
}
