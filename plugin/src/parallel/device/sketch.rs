//! Turns a copy of a kernel into the code of one work-item, with callees inlined and variables in
//! registers. The real module is not touched.

use super::{fields, worksharing};
use crate::analysis::flow::closure;
use auspex_llvm::{Draft, Function, Instruction, Value};
use std::collections::HashSet;
use std::ffi::CStr;

/// Brings code as clang writes it close to code that has been optimised, without unrolling it.
const CLEAN_UP: &CStr = c"function(lower-expect,sroa,early-cse<memssa>,simplifycfg,\
    instcombine<no-verify-fixpoint>,sroa,early-cse<memssa>,simplifycfg,loop-mssa(loop-rotate,licm),\
    gvn,instcombine<no-verify-fixpoint>,adce,simplifycfg)";

/// Callees past this many instructions in all, or this deep, stay calls.
const MAX_INLINED: usize = 50_000;
const MAX_CALL_DEPTH: usize = 24;

/// Sketches the functions of these names, and drops all other code.
pub fn draw(draft: &mut Draft, kernels: &[&[u8]]) {
    isolate(draft, kernels, worksharing::keep_one_iteration);
    draft.optimise(Some(CLEAN_UP));
    let sketches = kernels.iter().filter_map(|name| draft.module().function(name));
    if sketches.filter(|&sketch| fields::read_first(sketch)).count() > 0 {
        draft.optimise(Some(CLEAN_UP));
    }
}

/// Has `prepare` rewrite the kernels and all that they call, inlines that, and drops the rest.
pub fn isolate(draft: &mut Draft, kernels: &[&[u8]], prepare: fn(Function)) {
    draft.strip_debug_info();
    let roots: Vec<Function> =
        kernels.iter().filter_map(|name| draft.module().function(name)).collect();
    with_callees(&roots).into_iter().for_each(prepare);
    roots.into_iter().for_each(flatten);
    draft.keep_only(|function| kernels.contains(&function.name()));
}

/// Those that are only passed on count too, as the body of a fork is.
pub fn with_callees<'ir>(roots: &[Function<'ir>]) -> Vec<Function<'ir>> {
    closure(roots.iter().copied(), |function| {
        let operands = function.instructions().flat_map(|instruction| instruction.operands());
        operands.filter_map(Value::as_function).filter(|other| other.is_defined())
    })
}

fn flatten(kernel: Function) {
    kernel.allow_optimising();
    let mut room = MAX_INLINED;
    let mut recursive = HashSet::from([kernel]);
    for _ in 0..MAX_CALL_DEPTH {
        let room_before = room;
        let calls: Vec<Instruction> = kernel.instructions().filter(|it| it.is_call()).collect();
        for call in calls {
            let Some(callee) = call.callee().filter(|callee| callee.is_defined()) else { continue };
            if recursive.contains(&callee) || !call.calls_as_declared(callee) {
                continue;
            }
            if callee.instructions().any(|inner| inner.callee() == Some(callee)) {
                recursive.insert(callee);
            }
            let size = callee.instructions().count();
            if size <= room && call.inline() {
                room -= size;
            }
        }
        if room == room_before {
            break;
        }
    }
}
