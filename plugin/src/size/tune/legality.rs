//! What plain code settles before the model is asked.

use crate::analysis::bytes;
use crate::analysis::functions::{emitted, is_for, is_near_frame_limit, triple};
use crate::session::Session;
use auspex_llvm::{Attribute, Function, Instruction, Module, options};
use auspex_policy::regalloc;
use auspex_policy::target::{Architecture, Target, Triple};
use auspex_policy::tune::{Action, Effect, Features, Need, covered};

const MAX_BLOCKS_LAID_OUT: i32 = 1000;

/// Why a function gets no action at all.
pub fn check(function: Function, target: Target) -> Result<(), String> {
    let unless =
        |settled: bool, reason: &str| if settled { Err(reason.to_owned()) } else { Ok(()) };
    unless(function.name().is_empty(), "it has no name")?;
    unless(!function.has_ordinary_convention(), "it has a special calling convention")?;
    if let Some(name) = function.attribute_names().find(|name| !covered::is_attribute(name)) {
        return Err(format!("no test covers its attribute '{name}'"));
    }
    let enabled = function.target_features().filter_map(|feature| feature.strip_prefix(b"+"));
    let mut enabled = enabled.map(String::from_utf8_lossy);
    if let Some(name) = enabled.find(|name| !covered::features(target).any(|it| it == *name)) {
        return Err(format!("no test covers the target feature '{name}'"));
    }
    for instruction in function.instructions() {
        unless(instruction.makes_token(), "it uses funclets or other tokens")?;
        if let Some(called) = instruction.called() {
            // It may name the frame register, or need every register that there is.
            unless(called.as_asm().is_some(), "it holds inline assembly")?;
            unless(!instruction.calls_ordinarily(), "it calls setjmp, or by a special convention")?;
        }
    }
    unless(is_near_frame_limit(function), "its frame is near -Wframe-larger-than")
}

pub fn suits_host(action: &Action, session: &Session) -> bool {
    !action.yields_to.iter().any(|option| options::is_set(option))
        && match action.effect {
            Effect::Option(name, _) => session.owns_options() && options::can_override(name),
            Effect::RegisterUsage => session.owns_options(),
            Effect::Nudge(_) => session.settings().enables(regalloc::SCHEMA.policy),
            _ => true,
        }
}

fn has_unwind_table(function: Function) -> bool {
    function.has(Attribute::UnwindTable)
}

/// `is_all_tunable` says that every function is optimised for size and has passed [`check`].
pub fn suits_module(
    action: &Action,
    session: &Session,
    module: Module,
    is_all_tunable: bool,
) -> bool {
    match action.effect {
        // On Thumb-2, LLVM's own outliner finds the same runs.
        Effect::Fragments if is_for(module, Architecture::Arm) => {
            session.is_placed_alike && triple(module).is_some_and(Triple::is_thumb1)
        }
        Effect::NearCalls => session.is_whole_link && session.is_placed_alike,
        _ if !action.binds_all() => true,
        _ if matches!(action.needs, Need::UnwindTables) => {
            is_all_tunable && emitted(module).any(has_unwind_table)
        }
        _ => is_all_tunable,
    }
}

pub fn suits_function(action: &Action, function: Function, features: &Features) -> bool {
    if let Effect::Attribute(name, value) = action.effect
        && function.string_attribute(name) == Some(value.as_bytes())
    {
        return false;
    }
    match action.needs {
        Need::Nothing => true,
        Need::Branches => features.blocks > 1,
        Need::FewBranches => (2..=MAX_BLOCKS_LAID_OUT).contains(&features.blocks),
        Need::BranchesAtMinimumSize => features.blocks > 1 && features.is_minsize == 1,
        Need::Loops => features.loops > 0,
        Need::Switches => features.switches > 0,
        Need::Phis => features.phis > 0,
        Need::Offsets => features.offsets_of_sums + features.offsets_of_offsets > 0,
        Need::NoFramePointer => features.has_frame_pointer == 0,
        Need::BoundedTailCalls => features.tail_calls > 0 && tail_calls_are_bounded(function),
        Need::UnwindTables => has_unwind_table(function),
        Need::NoDeviceAddresses => !has_device_addresses(function),
        Need::SavedRegisters => features.calls > 0 && may_save_by_routine(function),
    }
}

/// Several, as one address has nothing to share a base with.
fn has_device_addresses(function: Function) -> bool {
    let pointers = function.instructions().filter_map(Instruction::accessed_pointer);
    let mut addresses = pointers.filter_map(|pointer| pointer.as_absolute_address());
    addresses.next().is_some_and(|first| addresses.any(|other| other != first))
}

/// The stack can grow without bound only along a cycle of calls.
fn tail_calls_are_bounded(function: Function) -> bool {
    let cannot_come_back = |call: Instruction| {
        call.callee().is_some_and(|callee| {
            ["norecurse", "nocallback"].iter().any(|name| callee.has_attribute_named(name))
        })
    };
    let is_tail_call = |call: &Instruction| call.is_marked_tail() && bytes::is_real_call(*call);
    function.has_attribute_named("norecurse")
        || function.instructions().filter(is_tail_call).all(cannot_come_back)
}

fn may_save_by_routine(function: Function) -> bool {
    // A better way to save, or the user's own choice.
    !["+zcmp", "+save-restore", "-save-restore"].iter().any(|it| function.has_target_feature(it))
        && !function.has_attribute_named("shadowcallstack")
}
