//! Turns a copy of a region into code that is easy to analyse: callees inlined, variables in
//! registers, and markers in place of the runtime. The real module is not touched.

use super::library::known;
use super::runtime::{Call, LoopStart};
use crate::analysis::flow::closure;
use crate::analysis::graph::with_callees;
use auspex_llvm::{Builder, Draft, Function, Instruction};
use std::collections::HashSet;
use std::ffi::CStr;

/// Leaves each loop's test at its top, as the source has it.
pub const CLEAN_UP: &CStr = c"function(lower-expect,sroa,early-cse,simplifycfg,\
    instcombine<no-verify-fixpoint>,sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,adce)";

/// Callees past this many instructions in all stay calls, of unknown cost.
const MAX_INLINED: usize = 30_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Marker {
    /// Takes a loop's bounds and whether they are signed, and gives this thread's first index.
    Start,
    /// Takes that index, and tells whether this thread ran the last iteration.
    IsLast,
    Barrier,
    Reduce,
    EndReduce,
}

impl Marker {
    fn name(self) -> &'static str {
        ["auspex.start", "auspex.is_last", "auspex.barrier", "auspex.reduce", "auspex.end_reduce"]
            [self as usize]
    }

    pub fn of(instruction: Instruction) -> Option<Marker> {
        [Marker::Start, Marker::IsLast, Marker::Barrier, Marker::Reduce, Marker::EndReduce]
            .into_iter()
            .find(|marker| instruction.callee_name().starts_with(marker.name().as_bytes()))
    }
}

/// Sketches the outlined functions of these names, and drops all code that they do not need.
pub fn draw(draft: &mut Draft, outlined: &[&[u8]]) {
    keep_with_callees(draft, outlined);
    draft.strip_debug_info();
    for function in outlined.iter().filter_map(|name| draft.module().function(name)) {
        inline_callees(function);
        let instructions: Vec<Instruction> = function.instructions().collect();
        instructions.into_iter().for_each(simplify);
    }
    keep_with_callees(draft, outlined);
    draft.optimise(Some(CLEAN_UP));
}

fn keep_with_callees(draft: &mut Draft, roots: &[&[u8]]) {
    let roots = roots.iter().filter_map(|name| draft.module().function(name));
    let wanted: HashSet<Vec<u8>> =
        roots.flat_map(with_callees).map(|function| function.name().to_vec()).collect();
    draft.keep_only(|function| wanted.contains(function.name()));
}

fn is_recursive(function: Function) -> bool {
    fn callees(caller: Function) -> impl Iterator<Item = Function> {
        caller.instructions().filter_map(Instruction::callee)
    }
    closure(callees(function), callees).contains(&function)
}

fn inline_callees(function: Function) {
    let inlinable = with_callees(function).into_iter().filter(|&callee| !is_recursive(callee));
    let inlinable: HashSet<Function> = inlinable.collect();
    let (mut room, mut changed) = (MAX_INLINED, true);
    while std::mem::take(&mut changed) {
        let calls: Vec<Instruction> = function.instructions().filter(|it| it.is_call()).collect();
        for call in calls.into_iter().filter(|&call| known(call).is_none()) {
            let Some(callee) = call.callee().filter(|it| inlinable.contains(it)) else { continue };
            // The region's own code is free, so that `-g` makes no difference.
            let is_body = callee.display_name().contains(".omp_outlined_debug__");
            let size = if is_body { 0 } else { callee.instructions().count() };
            if size <= room && call.inline() {
                (room, changed) = (room - size, true);
            }
        }
    }
}

fn simplify(instruction: Instruction) {
    if instruction.callee_name().starts_with(b"llvm.lifetime.start") {
        return forget_contents(instruction);
    }
    let Some(call) = Call::of(instruction) else { return };
    let builder = Builder::before(instruction);
    let mark = |marker: Marker| builder.call_library(marker.name(), None, &[]);
    match call {
        Call::LoopStart => mark_start(&builder, LoopStart::of(instruction).expect("it starts one")),
        Call::LoopEnd => {}
        Call::Barrier => _ = mark(Marker::Barrier),
        Call::EndReduce => _ = mark(Marker::EndReduce),
        Call::Reduce => {
            mark(Marker::Reduce);
            instruction.replace_uses_with(builder.integer(32, 1));
        }
        Call::ThreadId => instruction.replace_uses_with(builder.integer(32, 0)),
    }
    instruction.erase();
}

/// The first index is opaque. Were it zero, a counter of the user's could merge with the index.
fn mark_start<'ir>(builder: &Builder<'ir>, start: LoopStart<'ir>) {
    let index = builder.integer_type(start.bits);
    let [lower, upper] = [start.lower, start.upper].map(|slot| builder.load(index, slot));
    let name = |marker: Marker| format!("{}.{}", marker.name(), start.bits);
    let arguments = [lower, upper, builder.integer(1, start.is_signed.into())];
    let first = builder.call_library(&name(Marker::Start), Some(index), &arguments);
    builder.store(first, start.lower);
    let flag = Some(builder.integer_type(32));
    builder.store(builder.call_library(&name(Marker::IsLast), flag, &[first]), start.is_last);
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
