//! Turns a copy of a region into code that is easy to analyse: callees inlined, variables in
//! registers, and markers in place of the runtime. The real module is not touched.

use super::library::known;
use super::markers;
pub use super::markers::Marker;
use super::runtime::holds_construct;
use crate::analysis::flow::closure;
use crate::analysis::graph::with_callees;
use auspex_llvm::{Builder, Draft, Function, Instruction, Opcode};
use std::collections::HashSet;
use std::ffi::CStr;

/// Leaves each loop's test at its top, as the source has it.
pub const CLEAN_UP: &CStr = c"function(lower-expect,sroa,early-cse,simplifycfg,\
    instcombine<no-verify-fixpoint>,sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,adce)";

/// Callees past this many instructions in all stay calls, of unknown cost.
const MAX_INLINED: usize = 30_000;
/// The same for callees that hold a construct of the team, without which nothing can be proved.
const MAX_INLINED_HOLDERS: usize = 100_000;

/// Sketches the outlined functions of these names, and drops all code that they do not need.
pub fn draw(draft: &mut Draft, outlined: &[&[u8]]) {
    keep_with_callees(draft, outlined);
    draft.strip_debug_info();
    for function in outlined.iter().filter_map(|name| draft.module().function(name)) {
        inline_callees(function);
        markers::place(function);
        let is_birth = |it: &Instruction| it.callee_name().starts_with(b"llvm.lifetime.start");
        Vec::from_iter(function.instructions().filter(is_birth))
            .into_iter()
            .for_each(forget_contents);
    }
    keep_with_callees(draft, outlined);
    draft.optimise(Some(c"function(sroa)"));
    outlined.iter().filter_map(|name| draft.module().function(name)).for_each(cast_at_entry);
    draft.optimise(Some(CLEAN_UP));
}

/// Clang passes a `double` as an integer. It casts that back at each use, but with `-g` just once.
fn cast_at_entry(function: Function) {
    for parameter in function.parameters() {
        let casts = parameter.users().filter_map(|user| user.as_opcode(Opcode::LLVMBitCast));
        let casts = Vec::from_iter(casts);
        let Some(&first) = casts.first() else { continue };
        let top = function.instructions().next().expect("a block has a terminator");
        let kept = top.insert_copy(first);
        for cast in casts.into_iter().filter(|cast| cast.type_of() == kept.type_of()) {
            cast.replace_uses_with(*kept);
            cast.erase();
        }
    }
}

fn keep_with_callees(draft: &mut Draft, roots: &[&[u8]]) {
    let roots = roots.iter().filter_map(|name| draft.module().function(name));
    let wanted: HashSet<Vec<u8>> =
        roots.flat_map(with_callees).map(|function| function.name().to_vec()).collect();
    draft.keep_only(|function| wanted.contains(function.name()));
}

pub fn is_recursive(function: Function) -> bool {
    fn callees(caller: Function) -> impl Iterator<Item = Function> {
        caller.instructions().filter_map(Instruction::callee)
    }
    closure(callees(function), callees).contains(&function)
}

fn inline_callees(function: Function) {
    let inlinable = with_callees(function).into_iter().filter(|&callee| !is_recursive(callee));
    let inlinable: HashSet<Function> = inlinable.collect();
    let holders: HashSet<Function> =
        inlinable.iter().copied().filter(|&it| holds_construct(it)).collect();
    let mut room_for_holders = MAX_INLINED_HOLDERS;
    let (mut room, mut changed) = (MAX_INLINED, true);
    while std::mem::take(&mut changed) {
        let calls: Vec<Instruction> = function.instructions().filter(|it| it.is_call()).collect();
        for call in calls.into_iter().filter(|&call| known(call).is_none()) {
            let Some(callee) = call.callee().filter(|it| inlinable.contains(it)) else { continue };
            // The region's own code is free, so that `-g` makes no difference.
            let is_body = callee.display_name().contains(".omp_outlined_debug__");
            let size = if is_body { 0 } else { callee.instructions().count() };
            let room = if holders.contains(&callee) { &mut room_for_holders } else { &mut room };
            if size <= *room && call.inline() {
                (*room, changed) = (*room - size, true);
            }
        }
    }
}

/// Without this, a variable that is declared in a loop seems to keep its value between iterations.
fn forget_contents(lifetime_start: Instruction) {
    let variable = lifetime_start.arguments().last().and_then(|it| it.as_instruction());
    let Some((variable, of)) = variable.and_then(|it| Some((it, it.allocated_type()?))) else {
        return;
    };
    let builder = Builder::before(lifetime_start);
    let nothing = builder.poison(of);
    if !nothing.is_aggregate() {
        builder.store(nothing, *variable);
    }
}
