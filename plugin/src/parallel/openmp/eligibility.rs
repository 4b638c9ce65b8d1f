//! Legality, for a whole module: the builds in which no region changes.

use super::{Verdict, require};
use auspex_llvm::{Attribute, Function, Host, Module};

/// Parts of the names of the passes that clang adds for a sanitizer. Some leave no other trace.
const SANITIZER_PASSES: [&str; 4] = ["Sanitizer", "BoundsChecking", "AllocToken", "MemProfiler"];
/// How the names of a sanitizer's attributes and functions start.
const SANITIZER_ATTRIBUTES: [&str; 3] = ["sanitize_", "safestack", "shadowcallstack"];
const SANITIZER_CALLS: [&str; 4] = ["__ubsan_", "__cfi_", "llvm.ubsantrap", "llvm.allow.ubsan."];

/// Each thread has its own flags and modes, and a guard's arithmetic raises a flag too.
const ENVIRONMENT_CALLS: [&str; 15] = [
    "feclearexcept",
    "feenableexcept",
    "fegetenv",
    "fegetexceptflag",
    "feholdexcept",
    "fesetenv",
    "fesetmode",
    "fesetround",
    "fetestexcept",
    "feupdateenv",
    "llvm.experimental.constrained.",
    "llvm.get.fpenv",
    "llvm.set.",
    "llvm.x86.sse.ldmxcsr",
    "llvm.x86.sse.stmxcsr",
];

pub fn check(host: &Host, module: Module) -> Verdict<()> {
    // Guards and proofs count in 64 bits, for which a narrower machine would call helpers.
    require(module.pointer_bytes() == 8, "its target's pointers have fewer than 64 bits")?;

    let starts = |name: &str, list: &[&str]| list.iter().any(|start| name.starts_with(start));
    let calls = |list: &[&str]| module.functions().any(|it| starts(&it.display_name(), list));
    let is_marked = |function: Function| {
        function.has_metadata("func_sanitize")
            || function.attributes().names().iter().any(|it| starts(&it.0, &SANITIZER_ATTRIBUTES))
    };
    let passes = host.added_passes();
    let is_sanitized = SANITIZER_PASSES.iter().any(|part| passes.contains(part))
        || calls(&SANITIZER_CALLS)
        || module.has_flag("kcfi")
        || module.has_flag("CFI Canonical Jump Tables")
        || module.definitions().any(is_marked);
    require(!is_sanitized, "it is built with a sanitizer")?;

    let uses_environment =
        calls(&ENVIRONMENT_CALLS) || module.definitions().any(|it| it.has(Attribute::StrictFp));
    require(!uses_environment, "its file uses the floating-point environment")
}
