//! Carries a function's actions to the back end in an attribute, and applies them there.

use super::{emitted, legality, machine, save_restore};
use crate::inline::is_optimised_for_size;
use crate::llvm::machine::Code;
use crate::llvm::options::{Machine, Override};
use crate::llvm::{Attribute, Function, Module};
use crate::targets;
use anyhow::{Context, Result};
use auspex_policy::check::{Listing, Usage};
use auspex_policy::tune::{Action, Effect, Scope, Set};
use std::cell::{Cell, RefCell};
use std::ffi::CStr;

const ATTRIBUTE: &str = "auspex-tune";

/// It turns a conditional move into a branch where it expects that to be faster. Any action can
/// sway that guess, and give a branch to code that has none under stock.
const ADDS_BRANCHES: &str = "X86 cmov Conversion";

/// Dropping it restores LLVM's options.
#[derive(Default)]
struct Steering {
    is_on: bool,
    /// The attribute of the function that is being compiled.
    text: Option<Vec<u8>>,
    skipped: Vec<&'static str>,
    function_options: Vec<Override>,
    module_options: Vec<Override>,
    /// Only where `ipra` is on.
    usage: Option<Usage>,
}

thread_local! {
    static STEERING: RefCell<Steering> = RefCell::default();
    static SHARES_CODE: Cell<bool> = const { Cell::new(false) };
}

pub fn mark(function: Function, actions: Set) {
    let later = actions
        .retain(|action| !matches!(action.effect, Effect::Attribute(..) | Effect::Recipe(_)));
    if !actions.is_empty() || function.string_attribute(ATTRIBUTE).is_some() {
        function.set_string_attribute(ATTRIBUTE, later.names().as_bytes());
    }
}

fn actions(text: &[u8]) -> Set {
    Set::named(String::from_utf8_lossy(text).split(','))
}

fn marked(function: Function) -> Set {
    actions(function.string_attribute(ATTRIBUTE).unwrap_or_default())
}

fn overrides(actions: Set) -> Vec<Override> {
    let set = |action: &Action| match action.effect {
        Effect::Option(name, value) => Override::new(name, value),
        _ => None,
    };
    actions.actions().filter_map(set).collect()
}

fn has(function: Function, effect: Effect) -> bool {
    marked(function).actions().any(|action| action.effect == effect)
}

pub fn may_share_fragments(function: Function) -> bool {
    has(function, Effect::Fragments) && legality::may_host_fragments(function)
}

pub fn saves_by_routine(function: Function) -> bool {
    has(function, Effect::SaveRestore)
}

pub fn levels_frequencies(function: Function) -> bool {
    has(function, Effect::LevelFrequencies)
}

pub fn lays_out_for_size(function: Function) -> bool {
    marked(function).actions().any(|action| action.name == "compact-layout")
}

pub fn reassigns_registers(function: Function) -> bool {
    has(function, Effect::Registers)
}

/// Under `ipra`, LLVM's classes of the registers that a caller may keep across a call to `function`.
///
/// The dynamic linker, `--wrap` or a weakened symbol can send a call to a global function elsewhere,
/// and an unwinder restores only what the convention names. The x87 stack must be empty at any call.
pub fn trusted_classes(function: Function) -> Option<&'static CStr> {
    let is_known = function.symbol().is_local() && function.has(Attribute::NoUnwind);
    has(function, Effect::RegisterUsage).then_some(if is_known { c"GR64 VR128" } else { c"" })
}

/// A back end is set up before it is given a module, but on the thread that optimised it.
pub fn expect(module: Module) {
    // Under IPRA, LLVM compiles the thunks that it adds only if a module pass comes between.
    let adds_thunks = |it| has(it, Effect::RegisterUsage) && it.has_target_feature("+retpoline");
    let needs_pass = |it| may_share_fragments(it) || saves_by_routine(it) || adds_thunks(it);
    SHARES_CODE.set(module.definitions().any(needs_pass));
}

pub fn shares_code() -> bool {
    SHARES_CODE.get()
}

/// Applies the module-wide actions, unless a later pass has added a function that lacks them.
pub fn prepare(module: Module, machine: &mut Machine) {
    expect(module);
    let mut shared = emitted(module).map(|function| marked(function).retain(Action::binds_all));
    let Some(first) = shared.next().filter(|first| !first.is_empty()) else { return };
    if shared.any(|other| other != first) {
        return;
    }
    if first.actions().any(|action| matches!(action.effect, Effect::RegisterUsage)) {
        // LLVM would let such functions clobber callee-saved registers, the frame pointer among them.
        module.definitions().for_each(Function::allow_recursion);
        machine.enable_ipra();
        STEERING.with_borrow_mut(|steering| steering.usage = Some(Usage::default()));
    }
    STEERING.with_borrow_mut(|steering| steering.module_options = overrides(first));
}

/// `shares_code` says that this back end has the pass which provides the routines.
pub fn begin(module: Module, shares_code: bool) -> bool {
    if shares_code {
        module.definitions().filter(|&it| saves_by_routine(it)).for_each(save_restore::enable);
    }
    let is_on = module.definitions().any(|function| function.string_attribute(ATTRIBUTE).is_some());
    STEERING.with_borrow_mut(|steering| steering.is_on = is_on);
    is_on
}

pub fn enter(function: Option<Function>) {
    STEERING.with_borrow_mut(|steering| {
        let function = function.filter(|_| steering.is_on);
        let text = function.and_then(|function| function.string_attribute(ATTRIBUTE));
        if text == steering.text.as_deref() {
            return;
        }
        let own = actions(text.unwrap_or_default()).retain(|action| action.scope == Scope::Late);
        let passes =
            |action: &Action| if let Effect::Skip(passes) = action.effect { passes } else { &[] };
        steering.text = text.map(<[u8]>::to_vec);
        steering.skipped = own.actions().flat_map(passes).copied().collect();
        steering.skipped.extend(text.map(|_| ADDS_BRANCHES));
        steering.function_options.clear();
        steering.function_options = overrides(own);
    });
}

pub fn skips(pass: &[u8]) -> bool {
    STEERING.with_borrow(|steering| steering.skipped.iter().any(|name| name.as_bytes() == pass))
}

/// Under `AUSPEX_VERIFY_IR`, checks a function's finished code.
pub fn inspect(code: Code, function: Function) -> Result<()> {
    let is_ours = is_optimised_for_size(function) && targets::is_tested(function.module());
    if !is_ours || !machine::is_checked()? {
        return Ok(());
    }
    machine::verify(code, function)?;
    STEERING.with_borrow_mut(|steering| match &mut steering.usage {
        Some(usage) => usage.check(&Listing::read(&code.listing())?).context(machine::BLAME),
        None => Ok(()),
    })
}

pub fn end() {
    STEERING.take();
}
