//! Steers LLVM's back end by the marks of each function: which passes it leaves out, and which
//! options it sees.

use super::{finish, save_restore};
use crate::analysis::functions::{emitted, is_at_minimum_size, may_leave};
use crate::analysis::marks::{self, has};
use auspex_llvm::options::{Machine, Override};
use auspex_llvm::plugin::MachineStep;
use auspex_llvm::{Attribute, Function, Module};
use auspex_policy::check::Usage;
use auspex_policy::regalloc::ECHO_RUNS;
use auspex_policy::tune::{Action, Effect, Scope, Set};
use std::cell::RefCell;
use std::ffi::CStr;

/// It turns a conditional move into a branch where it expects that to be faster. Any action can
/// sway that guess, and give a branch to code that has none under stock.
const ADDS_BRANCHES: &str = "X86 cmov Conversion";

/// It may move the call to libgcc's save routine to where `t1` is in use, which the routine
/// overwrites. Any action can change what `t1` holds.
const MOVES_PROLOGUE: &str = "shrink-wrap";

/// What is in force for a whole module. Dropping it restores LLVM's options.
#[derive(Default)]
pub(super) struct ModuleSteering {
    _options: Vec<Override>,
    /// Only where `ipra` is on.
    pub usage: Option<RefCell<Usage>>,
}

/// The same for the function that is being compiled.
#[derive(Default)]
struct FunctionSteering {
    mark: Option<Vec<u8>>,
    saves_by_library: bool,
    skipped: Vec<&'static str>,
    _options: Vec<Override>,
}

fn overrides(module: Module, actions: Set) -> Vec<Override> {
    // Marks can come in bitcode from another host.
    let may_set = module.attached::<ModuleSteering>().is_some();
    let set = |action: &Action| match action.effect {
        Effect::Option(name, value) if may_set => Override::new(name, value),
        _ => None,
    };
    actions.actions().filter_map(set).collect()
}

/// Like LLVM's own outliner, only at `-Oz`.
pub fn may_move_code(function: Function) -> bool {
    is_at_minimum_size(function) && may_leave(function)
}

pub fn may_share_fragments(function: Function) -> bool {
    has(function, Effect::Fragments) && may_move_code(function)
}

pub fn saves_by_routine(function: Function) -> bool {
    has(function, Effect::SaveRestore)
}

fn saves_by_library(function: Function) -> bool {
    function.lists_target_feature("+save-restore") && !saves_by_routine(function)
}

pub fn wants(function: Function, step: MachineStep) -> bool {
    match step {
        MachineStep::LevelFrequencies => has(function, Effect::LevelFrequencies),
        MachineStep::ReassignRegisters => {
            has(function, Effect::Registers) || marks::allocates_by(function, ECHO_RUNS)
        }
        MachineStep::RepeatConstants => has(function, Effect::RepeatConstants),
        MachineStep::KeepTestedValues => finish::is_ours(function),
        MachineStep::HideFrameNotes => {
            marks::actions(function).actions().any(|it| it.counts_frame_notes)
        }
    }
}

/// Under `ipra`, LLVM's classes of the registers that a caller may keep across a call to `function`.
///
/// The dynamic linker, `--wrap` or a weakened symbol can send a call to a global function elsewhere,
/// and an unwinder restores only what the convention names. The x87 stack must be empty at any call.
pub fn trusted_classes(function: Function) -> Option<&'static CStr> {
    let is_known = function.symbol().is_local() && function.has(Attribute::NoUnwind);
    has(function, Effect::RegisterUsage).then_some(if is_known { c"GR64 VR128" } else { c"" })
}

/// Tells the back end of `machine`, which is set up before it is given a module, what this needs.
pub fn expect(module: Module, machine: &Machine) {
    // Under IPRA, LLVM compiles the thunks that it adds only if a module pass comes between.
    let adds_thunks = |it| has(it, Effect::RegisterUsage) && it.has_target_feature("+retpoline");
    let needs_pass = |it| {
        may_share_fragments(it)
            || saves_by_routine(it)
            || has(it, Effect::NearCalls)
            || adds_thunks(it)
    };
    module.hold_code(machine, module.definitions().any(needs_pass));
}

/// Applies the module-wide actions, unless a later pass has added a function that lacks them.
/// Only for a back end that has LLVM's options to itself.
pub fn prepare(module: Module, machine: &Machine) {
    expect(module, machine);
    module.attach(ModuleSteering::default());
    let mut shared = emitted(module).map(|it| marks::actions(it).retain(Action::binds_all));
    let Some(first) = shared.next().filter(|first| !first.is_empty()) else { return };
    if shared.any(|other| other != first) {
        return;
    }
    let has_ipra = first.actions().any(|action| matches!(action.effect, Effect::RegisterUsage));
    if has_ipra {
        // LLVM would let such functions clobber callee-saved registers, the frame pointer among them.
        module.definitions().for_each(Function::allow_recursion);
        machine.enable_ipra();
    }
    let usage = has_ipra.then(RefCell::default);
    module.attach(ModuleSteering { _options: overrides(module, first), usage });
}

/// Whether there is anything to steer. Only a back end that `holds_code` provides the routines.
pub fn begin(module: Module, holds_code: bool) -> bool {
    if holds_code {
        module.definitions().filter(|&it| saves_by_routine(it)).for_each(save_restore::enable);
    }
    let is_marked = marks::any_in(module);
    if is_marked {
        module.attach(FunctionSteering::default());
    }
    is_marked
}

pub fn enter(module: Module, function: Option<Function>) {
    let mark = function.and_then(marks::text);
    let saves_by_library = mark.is_some() && function.is_some_and(saves_by_library);
    let is_in_force = |now: &FunctionSteering| {
        now.mark.as_deref() == mark && now.saves_by_library == saves_by_library
    };
    if module.attached::<FunctionSteering>().is_none_or(|now| is_in_force(&now)) {
        return;
    }
    // An option can be overridden only once it is restored.
    module.detach::<FunctionSteering>();
    let own = function.map(marks::actions).unwrap_or_default();
    let own = own.retain(|action| matches!(action.scope, Scope::Late | Scope::Unscored));
    let passes =
        |action: &Action| if let Effect::Skip(passes) = action.effect { passes } else { &[] };
    let skipped = own.actions().flat_map(passes).copied().chain(mark.map(|_| ADDS_BRANCHES));
    module.attach(FunctionSteering {
        mark: mark.map(<[u8]>::to_vec),
        saves_by_library,
        skipped: skipped.chain(saves_by_library.then_some(MOVES_PROLOGUE)).collect(),
        _options: overrides(module, own),
    });
}

pub fn skips(module: Module, pass: &[u8]) -> bool {
    let steering = module.attached::<FunctionSteering>();
    steering.is_some_and(|it| it.skipped.iter().any(|name| name.as_bytes() == pass))
}

pub fn end(module: Module) {
    module.detach::<FunctionSteering>();
    module.detach::<ModuleSteering>();
}
