//! Turns a copy of a region into one function that proofs can read: callees are inlined, variables
//! are in registers, and each shared loop is still a loop, marked by a call at its start.

use super::super::sketch;
use super::super::worksharing::{self, Handout, answer};
use crate::analysis::flow::Flow;
use auspex_llvm::{Builder, Draft, Function, Instruction, Value};
use std::ffi::CStr;

/// Moves nothing into or out of a loop.
const CLEAN_UP: &CStr = c"function(lower-expect,sroa,simplifycfg,instcombine<no-verify-fixpoint>,\
    sroa,early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>,adce,simplifycfg)";

pub const SHARED_BY_TEAMS: &str = "auspex.shared.teams";
pub const SHARED_BY_THREADS: &str = "auspex.shared.threads";
/// Any number that the runtime may give.
pub const ANY: &str = "auspex.any";
/// Left where the host has a `declare variant`, whose body is only right for it.
pub const VARIANT: &str = "auspex.variant";

/// The runtime's functions that change no result, once loops are shared and reductions combined.
const BOOKKEEPING: [&str; 10] = [
    "for_static_fini",
    "dispatch_init",
    "dispatch_deinit",
    "global_thread_num",
    "barrier",
    "end_reduce",
    "push_num_threads",
    "push_proc_bind",
    "serialized_parallel",
    "end_serialized_parallel",
];

pub fn draw(draft: &mut Draft, regions: &[&[u8]]) {
    sketch::isolate(draft, regions, prepare);
    draft.optimise(Some(CLEAN_UP));
}

fn prepare(function: Function) {
    let (flow, first) = (Flow::of(function), function.entry().terminator());
    if function.display_name().contains("$ompvariant$") {
        Builder::before(first).call_library(VARIANT, None, &[]);
    }
    let handouts = Vec::from_iter(function.instructions().filter_map(Handout::of));
    let loops = Vec::from_iter(handouts.iter().map(|handout| handout.inner_loop(&flow)));
    for (handout, inner) in handouts.iter().zip(loops) {
        let Handout { call, last, lower, upper, stride, bits, is_for_teams } = *handout;
        if let Some((id, counter)) = inner {
            let start = flow[id].header.instructions().next().expect("it loads the counter");
            let mark = if is_for_teams { SHARED_BY_TEAMS } else { SHARED_BY_THREADS };
            Builder::before(start).call_library(mark, None, &[]);
            // So all that the loop still carries is the user's.
            forget(start, &[counter, lower, upper], bits);
        }
        forget(call, &[lower, upper, stride], bits);
        forget(call, &[last], 32);
        if !call.is_void() {
            call.replace_uses_with(any(call, call.integer_bits()));
        }
        answer(call, 0);
    }
    worksharing::join_threads(function);
    let is_bookkeeping = |call: &Instruction| {
        let name = call.callee_name().strip_prefix(b"__kmpc_").unwrap_or_default();
        BOOKKEEPING.iter().any(|start| name.starts_with(start.as_bytes()))
    };
    for call in Vec::from_iter(function.instructions().filter(is_bookkeeping)) {
        answer(call, 0);
    }
}

fn any<'ir>(before: Instruction<'ir>, bits: u32) -> Value<'ir> {
    let builder = Builder::before(before);
    builder.resize(builder.call_library(ANY, Some(builder.integer_type(64)), &[]), bits, true)
}

fn forget<'ir>(before: Instruction<'ir>, variables: &[Value<'ir>], bits: u32) {
    for &variable in variables {
        let value = any(before, bits);
        Builder::before(before).store(value, variable);
    }
}
