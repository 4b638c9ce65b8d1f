//! Runs our changes to finished machine code, and under `AUSPEX_VERIFY_IR` the checks of them.

use super::backend::ModuleSteering;
use super::{fragments, near_calls, ranges, save_restore};
use crate::analysis::functions::{emitted, is_optimised_for_size};
use crate::session::{Session, targets};
use anyhow::{Context, Result, ensure};
use auspex_llvm::machine::{BackEnd, Code, Operand};
use auspex_llvm::{Function, Module};
use auspex_policy::check::{self, Listing};
use auspex_policy::target::Target;
use rustc_hash::FxHasher;
use std::hash::{Hash, Hasher};

pub const BLAME: &str = "tune made wrong machine code; please report it";

pub fn is_ours(function: Function) -> bool {
    is_optimised_for_size(function) && targets::is_tested(function.module())
}

/// Notes what a survey needs of a function's finished code, and checks it.
pub fn inspect(session: &Session, code: Code, function: Function) -> Result<()> {
    if let Some(notes) = session.run.notes.as_ref().filter(|_| session.settings().survey.is_some())
    {
        notes.borrow_mut().prints.insert(function.display_name().into(), print(code));
        ranges::note_toll(session, code, function);
    }
    if !session.settings().verify_ir {
        return Ok(());
    }
    verify(code, function)?;
    let steering = function.module().attached::<ModuleSteering>();
    match steering.as_ref().and_then(|steering| steering.usage.as_ref()) {
        Some(usage) => usage.borrow_mut().check(&Listing::read(&code.listing())?).context(BLAME),
        None => Ok(()),
    }
}

fn print(code: Code) -> u64 {
    let mut hasher = FxHasher::default();
    for instruction in code.instructions().filter(|it| !it.facts().is_for_debugger) {
        instruction.facts().opcode.hash(&mut hasher);
        // A symbol would hash by its address.
        let is_plain = |it: &Operand| matches!(it, Operand::Register(_) | Operand::Immediate(_));
        instruction.all_operands().flatten().filter(is_plain).for_each(|it| it.hash(&mut hasher));
    }
    hasher.finish()
}

/// Runs LLVM's machine verifier.
pub fn verify(code: Code, function: Function) -> Result<()> {
    ensure!(
        !code.is_broken(),
        "the machine code of '{}' is invalid; please report it",
        function.display_name()
    );
    Ok(())
}

/// Whether the module changed.
pub fn share<'ir>(session: &Session, back_end: &'ir BackEnd, module: Module<'ir>) -> Result<bool> {
    let Some(target) = Target::of(&module.triple()) else { return Ok(false) };
    let word = module.pointer_bytes().into();
    let check = |before: &[Listing], after: &[Listing]| check::routines(word, before, after);
    let has_routines = target == Target::RiscV
        && checked(session, back_end, module, check, || save_restore::provide(back_end, module))?;
    let check = |before: &[Listing], after: &[Listing]| check::fragments(target, before, after);
    let has_fragments = checked(session, back_end, module, check, || {
        fragments::share(session, back_end, module, target)
    })?;
    let is_arranged =
        checked(session, back_end, module, check, || near_calls::arrange_all(back_end, module))?;
    Ok(has_routines || has_fragments || is_arranged)
}

fn checked(
    session: &Session,
    back_end: &BackEnd,
    module: Module,
    check: impl FnOnce(&[Listing], &[Listing]) -> Result<()>,
    change: impl FnOnce() -> Result<bool>,
) -> Result<bool> {
    if !session.settings().verify_ir {
        return change();
    }
    let codes =
        || emitted(module).filter_map(|function| Some((back_end.code(function)?, function)));
    let list =
        || codes().map(|(code, _)| Listing::read(&code.listing())).collect::<Result<Vec<_>>>();
    let before = list()?;
    let has_changed = change()?;
    if has_changed {
        check(&before, &list()?).context(BLAME)?;
        codes().try_for_each(|(code, function)| verify(code, function))?;
    }
    Ok(has_changed)
}

/// Those that may run the same code, in the order in which each kind first appears.
pub fn by_processor<'ir>(
    functions: impl Iterator<Item = Function<'ir>>,
) -> Vec<Vec<Function<'ir>>> {
    let processor = |function: Function<'ir>| {
        ["target-cpu", "target-features"].map(|name| function.string_attribute(name))
    };
    let mut kinds: Vec<Vec<Function>> = Vec::new();
    for function in functions {
        match kinds.iter_mut().find(|kind| processor(kind[0]) == processor(function)) {
            Some(kind) => kind.push(function),
            None => kinds.push(vec![function]),
        }
    }
    kinds
}
