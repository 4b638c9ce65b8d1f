//! What a function or a module asks for, and what the linker may do with it.

use auspex_llvm::{Attribute, Function, Instruction, Linkage, Module, Symbol, Value};
use auspex_policy::target::{Architecture, Triple};

/// On a function that `speed` has raised, with the attribute that it had: `minsize` or `optsize`.
pub const HASTENED: &str = "auspex-speed";

/// Whether the build asked for size, whatever `speed` has made of that. Clang marks cold functions `optsize` at every level, which is no request for size.
pub fn is_optimised_for_size(function: Function) -> bool {
    function.has(Attribute::MinSize)
        || (function.has(Attribute::OptSize) && !function.has(Attribute::Cold))
        || function.string_attribute(HASTENED).is_some()
}

/// The same for `-Oz`.
pub fn is_at_minimum_size(function: Function) -> bool {
    function.has(Attribute::MinSize) || function.string_attribute(HASTENED) == Some(b"minsize")
}

/// `None` for a target that no test runs.
pub fn triple(module: Module) -> Option<Triple> {
    Triple::parse(&module.triple())
}

pub fn is_for(module: Module, architecture: Architecture) -> bool {
    triple(module).is_some_and(|triple| triple.architecture == architecture)
}

/// Whether the code runs without an operating system.
pub fn is_bare(module: Module) -> bool {
    triple(module).is_some_and(|triple| triple.is_bare)
}

/// Under `-Werror`, a frame that grows past `-Wframe-larger-than` stops the build.
pub fn is_near_frame_limit(function: Function) -> bool {
    /// Room for spills, and for what shared code adds to a frame.
    const SPILL_BYTES: u64 = 1024;
    let limit = function.string_attribute("warn-stack-size");
    let limit = limit.and_then(|text| str::from_utf8(text).ok()?.parse::<u64>().ok());
    let objects = function.instructions().map(Instruction::alloca_bytes);
    limit.is_some_and(|limit| objects.fold(SPILL_BYTES, u64::saturating_add) > limit)
}

/// The functions that get code in the object.
pub fn emitted(module: Module<'_>) -> impl Iterator<Item = Function<'_>> {
    module.definitions().filter(|function| function.linkage() != Linkage::AvailableExternally)
}

/// Code with a section of its own may run while the rest is out of reach.
pub fn may_leave(function: Function) -> bool {
    function.section().is_empty() && !function.has_attribute_named("nooutline")
}

/// The linker may discard a COMDAT, so nothing outside it may name its locals.
pub fn may_be_discarded(symbol: Symbol) -> bool {
    symbol.is_local() && symbol.comdat_members() > 0
}

/// In `llvm.used` or `llvm.compiler.used`, and so perhaps named by assembly or a linker script.
pub fn is_listed_as_used(function: Function) -> bool {
    let lists = function.users().filter(|user| user.is_constant_list());
    lists
        .flat_map(Value::users)
        .filter_map(Value::as_symbol)
        .any(|variable| variable.name().starts_with(b"llvm."))
}
