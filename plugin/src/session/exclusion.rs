//! The functions that the user keeps from the plugin, by attribute, by name or by file.
//!
//!     AUSPEX_EXCLUDE='crc_*' clang -Oz -fpass-plugin=libauspex.so -Rpass=auspex-exclude -c a.c
//!
//! Each gets a mark in IR, which follows it into clones, imports and a link that has no settings.

use super::{Session, targets};
use crate::analysis::flow::closure;
use crate::analysis::functions::is_optimised_for_size;
use anyhow::{Context, Result, ensure};
use auspex_llvm::{Function, Module, Value};
use auspex_policy::settings::Settings;

/// The text of the user's `annotate` attribute, and the name of the mark.
const EXCLUDE: &str = "auspex-exclude";
/// LLVM's name for the one module of a full LTO link.
pub const LINKED_MODULE: &str = "ld-temp.o";

pub fn is_excluded(function: Function) -> bool {
    function.string_attribute(EXCLUDE).is_some()
}

/// Whether `tune` and `merge` may change it.
pub fn is_open_for_size(function: Function) -> bool {
    is_optimised_for_size(function) && !is_excluded(function)
}

/// At the start of a pipeline. Says whether the module changed.
pub fn open(session: &Session, module: Module, has_other_work: impl Fn() -> bool) -> Result<bool> {
    mark(session, module)?;
    // An annotation counts as a use, which keeps a function alive and its address taken. It stays
    // where the object has to be the one that stock makes of the same source.
    let settings = session.settings();
    let is_annotated = annotated(module)?.next().is_some();
    let is_for_size = || settings.enables_size() && module.definitions().any(is_optimised_for_size);
    let removes = is_annotated
        && targets::is_tested(module)
        && (is_for_size() || has_other_work())
        && !is_file_excluded(module, settings)?;
    if removes {
        module.remove_function_annotations(EXCLUDE.as_bytes());
    }
    Ok(removes)
}

/// Each policy calls it first: it may run as a pass on its own, or meet functions made since.
pub fn mark(session: &Session, module: Module) -> Result<()> {
    let settings = session.settings();
    if is_file_excluded(module, settings)? {
        let is_new = !module.definitions().any(is_excluded);
        module.definitions().for_each(|function| function.set_string_attribute(EXCLUDE, b""));
        if let Some(first) = module.definitions().next().filter(|_| is_new) {
            let file = module.source_file();
            remark(first, &format!("'{file}' is excluded by AUSPEX_EXCLUDE_FILES"));
        }
        return Ok(());
    }
    annotated(module)?.for_each(|function| exclude(function, "by its attribute".into()));
    let bisection = session.environment.bisection.as_ref();
    for function in module.definitions() {
        // The byte that keeps an `asm` label from being mangled.
        let name = function.display_name();
        let name = name.trim_start_matches('\u{1}');
        if settings.excluded_functions.matches(name)
            || bisection.is_some_and(|bisection| bisection.excluded.matches(name))
        {
            exclude(function, "by AUSPEX_EXCLUDE".into());
        }
    }
    Ok(())
}

/// `callee` is excluded, and its code is about to become part of `caller`.
pub fn follow(callee: Function, caller: Function) {
    exclude(caller, inlined_reason(callee));
}

fn inlined_reason(callee: Function) -> String {
    format!("because '{}' is inlined into it", callee.display_name())
}

/// Also marks the functions that hold its code, or are sure to.
fn exclude(function: Function, reason: String) {
    let mut waiting = vec![(function, reason)];
    while let Some((function, reason)) = waiting.pop() {
        if !function.is_defined() || is_excluded(function) {
            continue;
        }
        let name = function.display_name();
        function.set_string_attribute(EXCLUDE, b"");
        remark(function, &format!("'{name}' is excluded {reason}"));
        // These are inlined by a pass that asks no advisor.
        if function.has_attribute_named("alwaysinline") {
            let calls = function.users().filter_map(Value::as_instruction);
            let calls = calls.filter(|call| call.callee() == Some(function));
            waiting.extend(calls.map(|call| (call.function(), inlined_reason(function))));
        }
        let operands = function.instructions().flat_map(|instruction| instruction.operands());
        let parts = operands.filter_map(Value::as_function).filter(is_outlined_construct);
        waiting.extend(parts.map(|part| (part, format!("as a part of '{name}'"))));
    }
}

/// Clang moves the body of an OpenMP construct to a function of its own.
fn is_outlined_construct(function: &Function) -> bool {
    function.symbol().is_local() && function.display_name().contains(".omp_")
}

fn remark(function: Function, text: &str) {
    super::remark("exclude", function, true, text);
}

fn annotated(module: Module<'_>) -> Result<impl Iterator<Item = Function<'_>>> {
    let mut annotations = module.function_annotations();
    annotations.retain(|(_, text)| text.starts_with(b"auspex"));
    for (function, text) in &annotations {
        ensure!(
            *text == EXCLUDE.as_bytes(),
            "'{}' has the unknown annotation '{}'; expected {EXCLUDE}",
            function.display_name(),
            text.escape_ascii()
        );
    }
    Ok(annotations.into_iter().map(|(function, _)| function))
}

fn is_file_excluded(module: Module, settings: &Settings) -> Result<bool> {
    let file = module.source_file();
    if settings.excluded_files.is_empty() || file == LINKED_MODULE {
        return Ok(false);
    }
    let folder = std::env::current_dir().context("cannot find the working folder")?;
    settings.excluded_files.matches(&folder.join(&*file)).context("AUSPEX_EXCLUDE_FILES")
}

/// The excluded functions, and all that they call or refer to at any remove. What stock inlines
/// into them depends on the shape of those.
pub fn with_all_used<'ir>(module: Module<'ir>) -> Vec<Function<'ir>> {
    let used = |constant: Value<'ir>| {
        let code = constant.as_function().into_iter().flat_map(Function::instructions);
        let operands = constant.operands().chain(code.flat_map(|it| it.operands()));
        operands.filter(|operand| operand.is_constant())
    };
    let excluded = module.definitions().filter(|&function| is_excluded(function));
    let constants = closure(excluded.map(|function| *function), used);
    constants.into_iter().filter_map(Value::as_function).filter(|it| it.is_defined()).collect()
}
