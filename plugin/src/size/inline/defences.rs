//! Finds the functions whose hardening depends on how they are inlined.

use super::fragile;
use crate::analysis::kin;
use crate::session::Session;
use auspex_llvm::{Function, Instruction, Module};

/// Inlined code takes these from its caller, so it can gain or lose them.
const FLAGS: [&str; 9] = [
    "ssp",
    "sspstrong",
    "sspreq",
    "safestack",
    "shadowcallstack",
    "speculative_load_hardening",
    "nocf_check",
    "fn_ret_thunk_extern",
    "disable_sanitizer_instrumentation",
];
const SETTINGS: [&str; 5] = [
    "zero-call-used-regs",
    "sign-return-address",
    "branch-target-enforcement",
    "guarded-control-stack",
    "split-stack",
];

/// `_FORTIFY_SOURCE` and the sanitizers of sizes check an access only if inlining brings its
/// object into view. These are the functions that the pointer passes through on its way.
pub fn checking_objects<'ir>(session: &Session, module: Module<'ir>) -> Vec<Function<'ir>> {
    if session.host_options.checks_bounds {
        return module.definitions().collect();
    }
    let queries = module.functions().filter(|it| it.name().starts_with(b"llvm.objectsize"));
    let calls: Vec<_> =
        queries.flat_map(|query| query.users()).filter_map(|it| it.as_instruction()).collect();
    let mut functions = fragile::feeding(module, &calls);
    functions.extend(calls.into_iter().map(Instruction::function));
    functions
}

/// Those around each call between two functions that are hardened in different ways.
pub fn hardened_unevenly(module: Module) -> Vec<Function> {
    let hardening = |function: Function| {
        let settings = SETTINGS.map(|name| function.string_attribute(name).map(<[u8]>::to_vec));
        (FLAGS.map(|name| function.has_attribute_named(name)), settings)
    };
    let all: rustc_hash::FxHashMap<_, _> =
        module.definitions().map(|function| (function, hardening(function))).collect();
    let is_open = |callee: &Function| {
        !callee.has_attribute_named("noinline") && !callee.has_attribute_named("alwaysinline")
    };
    let is_uneven = |callee: &Function| {
        let mut calls = callee.users().filter_map(|user| user.as_instruction());
        calls.any(|call| call.callee() == Some(*callee) && all[&call.function()] != all[callee])
    };
    kin::around(module.definitions().filter(is_open).filter(is_uneven).map(Function::symbol))
}
