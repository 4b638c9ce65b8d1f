//! Fills in the features of one call. `auspex_policy::inline` says what each one means.

use super::body::Body;
use super::ledger::Ledger;
use super::uses::{FunctionUses, PointerUses, VariableUses};
use super::{Site, folding};
use crate::analysis::{
    bytes,
    functions::{is_for, triple},
    names,
};
use auspex_llvm::{Attribute, Costs, Function, Instruction, Linkage, Module, Opcode, Value};
use auspex_policy::inline::Features;
use auspex_policy::target::{Architecture, Triple};

/// Bounds the work for each call.
const MAX_INSTRUCTIONS_READ: usize = 100;

/// The features that are the same for a whole module.
pub struct Target(Features);

impl Target {
    pub fn of(module: Module) -> Target {
        let is = |architecture| is_for(module, architecture).into();
        let locals = count(module.definitions(), |it| it.linkage() == Linkage::Local);
        Target(Features {
            local_functions: clamp(100 * locals as usize / module.definitions().count().max(1)),
            target_is_thumb1: triple(module).is_some_and(Triple::is_thumb1).into(),
            target_is_x86: is(Architecture::X86_64),
            target_is_aarch64: is(Architecture::AArch64),
            target_is_arm: is(Architecture::Arm),
            target_is_riscv: is(Architecture::RiscV),
            pointer_bytes: clamp(module.pointer_bytes()),
            ..Features::default()
        })
    }
}

pub fn extract(
    site: &Site,
    ledger: &Ledger,
    target: &Target,
    costs: &Costs,
    stock: bool,
) -> Features {
    let mut features = target.0.clone();
    features.stock_inlines = stock.into();
    features.node_count = clamp(ledger.module.functions);
    features.edge_count = clamp(ledger.module.calls);
    cost_analysis(&mut features, costs);
    callee(&mut features, site.callee, &site.callee_body);
    caller(&mut features, site, ledger);
    call(&mut features, site);
    arguments(&mut features, site);
    other_calls(&mut features, site, ledger);
    variables(&mut features, site);
    outcome(&mut features, site);
    features
}

fn clamp(value: impl TryInto<i32>) -> i32 {
    value.try_into().unwrap_or(i32::MAX)
}

fn count<T>(items: impl IntoIterator<Item = T>, test: impl Fn(T) -> bool) -> i32 {
    items.into_iter().map(|item| i32::from(test(item))).sum()
}

fn cost_analysis(features: &mut Features, costs: &Costs) {
    features.cost_estimate = costs.estimate;
    [
        features.sroa_savings,
        features.sroa_losses,
        features.load_elimination,
        features.call_penalty,
        features.call_argument_setup,
        features.load_relative_intrinsic,
        features.lowered_call_arg_setup,
        features.indirect_call_penalty,
        features.jump_table_penalty,
        features.case_cluster_penalty,
        features.switch_default_dest_penalty,
        features.switch_penalty,
        features.unsimplified_common_instructions,
        features.num_loops,
        features.dead_blocks,
        features.simplified_instructions,
        features.constant_args,
        features.constant_offset_ptr_args,
        features.callsite_cost,
        features.cold_cc_penalty,
        features.last_call_to_static_bonus,
        features.is_multiple_blocks,
        features.nested_inlines,
        features.nested_inline_cost_estimate,
        features.threshold,
    ] = costs.parts;
}

fn callee(features: &mut Features, callee: Function, body: &Body) {
    let linkage = callee.linkage();
    features.callee_is_local = (linkage == Linkage::Local).into();
    features.callee_is_shared = (linkage == Linkage::Shared).into();
    features.is_callee_avail_external = (linkage == Linkage::AvailableExternally).into();
    features.callee_has_hint = callee.has(Attribute::InlineHint).into();
    features.callee_is_cold =
        (callee.has(Attribute::Cold) || callee.has(Attribute::NoReturn)).into();
    features.callee_only_reads = callee.only_reads_memory().into();
    features.callee_has_unwind_entry = bytes::has_unwind_entry(callee).into();
    // Only these names are fixed by the ABI. Others may hold a hash of a path.
    if linkage == Linkage::Shared && callee.name().starts_with(b"_Z") {
        features.callee_name_length = clamp(callee.name().len());
        features.callee_in_std = names::is_in_std(callee).into();
        features.callee_is_destructor =
            [b"D0Ev", b"D1Ev", b"D2Ev"].iter().any(|end| callee.name().ends_with(*end)).into();
    }

    features.callee_bytes = body.bytes;
    features.callee_instructions = body.instructions;
    features.callee_basic_block_count = body.blocks;
    features.callee_conditionally_executed_blocks = body.conditional_targets;
    features.callee_back_edges = body.back_edges;
    features.callee_calls = body.calls;
    features.callee_indirect_calls = body.indirect_calls;
    features.callee_calls_to_deletable = body.calls_to_deletable;
    features.callee_tail_calls = body.tail_calls;
    features.callee_noreturn_calls = body.noreturn_calls;
    features.callee_memory_intrinsics = body.memory_intrinsics;
    features.callee_loads = body.loads;
    features.callee_stores = body.stores;
    features.callee_global_operands = body.global_operands;
    features.callee_phis = body.phis;
    features.callee_float_values = body.float_values;
    features.callee_wide_values = body.wide_values;
    features.callee_wide_constants = body.wide_constants;
    features.callee_unaligned_accesses = body.unaligned_accesses;
    features.callee_multiplications = body.multiplications;
    features.callee_other_intrinsics = body.other_intrinsics;
    features.callee_values_across_calls = body.values_across_calls;
    features.callee_stack_bytes = clamp(body.stack_bytes);
    features.callee_return_paths = body.return_paths;
    features.callee_constant_returns = body.constant_returns;
    features.callee_landing_pads = body.landing_pads;
    features.callee_invokes = body.invokes;
}

fn caller(features: &mut Features, site: &Site, ledger: &Ledger) {
    let (caller, body, node) = (site.caller, &ledger.caller.body, ledger.node(site.caller_id));
    let (linkage, uses) = (caller.linkage(), FunctionUses::of(caller));
    features.caller_is_local = (linkage == Linkage::Local).into();
    features.caller_is_shared = (linkage == Linkage::Shared).into();
    features.is_caller_avail_external = (linkage == Linkage::AvailableExternally).into();
    features.caller_users = uses.count + i32::from(linkage != Linkage::Local);
    features.caller_address_taken = uses.address_taken.into();
    features.caller_is_minsize = caller.has(Attribute::MinSize).into();
    features.caller_has_frame_pointer =
        caller.string_attribute("frame-pointer").is_some_and(|kind| kind != b"none").into();
    features.callsite_height = node.height;
    features.caller_inlined_calls = node.inlined_calls;

    features.caller_bytes = body.bytes;
    features.caller_basic_block_count = body.blocks;
    features.caller_conditionally_executed_blocks = body.conditional_targets;
    features.caller_back_edges = body.back_edges;
    features.caller_calls = body.calls;
    features.caller_values_across_calls = body.values_across_calls;
    features.caller_stack_bytes = clamp(body.stack_bytes);
    features.caller_landing_pads = body.landing_pads;

    let replaced: i32 = uses.calls.iter().map(|&call| bytes::estimate(call)).sum();
    let saved = saved_by_deleting(caller, body, !uses.address_taken);
    features.growth_if_caller_inlined =
        uses.count.saturating_mul(body.bytes + spill_bytes(body)) - replaced - saved;
}

fn spill_bytes(body: &Body) -> i32 {
    3 * body.values_across_calls
}

fn saved_by_deleting(function: Function, body: &Body, can_die: bool) -> i32 {
    let emitted_if_used = matches!(function.linkage(), Linkage::Local | Linkage::Shared);
    if can_die && emitted_if_used {
        body.bytes + spill_bytes(body) + bytes::overhead(function, body.calls)
    } else {
        0
    }
}

fn call(features: &mut Features, site: &Site) {
    let (call, block) = (site.call, site.call.block());
    let is_invoke = call.opcode() == Opcode::LLVMInvoke;
    features.call_bytes = bytes::estimate(call);
    features.byval_bytes = clamp(call.byval_bytes());
    features.call_is_last = bytes::is_last(call).into();
    features.call_in_entry_block = (site.caller.blocks().next() == Some(block)).into();
    features.call_is_invoke = is_invoke.into();
    features.new_invokes = if is_invoke { site.callee_body.throwing_calls } else { 0 };
    features.call_in_landing_pad =
        block.instructions().take(8).any(|first| first.opcode() == Opcode::LLVMLandingPad).into();
    features.call_in_dead_end =
        matches!(block.terminator().opcode(), Opcode::LLVMUnreachable | Opcode::LLVMResume).into();

    features.result_uses = clamp(call.users().take(16).count());
    features.result_ignored = (!call.is_void() && call.is_unused()).into();
    features.result_is_aggregate = call.is_aggregate().into();
    let is_branch = |user: Instruction| user.condition().is_some();
    let feeds_branch = |user: Instruction| {
        user.opcode() == Opcode::LLVMICmp && user.only_user().is_some_and(is_branch)
    };
    features.result_decides_branch =
        call.only_user().is_some_and(|user| is_branch(user) || feeds_branch(user)).into();
}

fn arguments(features: &mut Features, site: &Site) {
    let arguments = || site.call.arguments();
    features.argument_count = clamp(arguments().len());
    features.nr_ctant_params = count(arguments(), Value::is_constant);
    features.global_args = count(arguments(), Value::is_global_address);
    features.address_args =
        count(arguments(), |argument| argument.as_opcode(Opcode::LLVMGetElementPtr).is_some());
    features.loaded_args = count(arguments(), |argument| {
        argument.as_opcode(Opcode::LLVMLoad).is_some() && argument.only_user().is_some()
    });
    features.forwarded_args = count(arguments(), |argument| argument.parameter_of().is_some());
    features.reused_args =
        count(arguments(), |argument| !argument.is_constant() && argument.only_user().is_none());

    for (argument, inside) in arguments().zip(&site.callee_body.parameters) {
        features.unused_args += i32::from(!inside.any);
        features.devirtualized_args += i32::from(inside.called && argument.as_function().is_some());
        if !argument.is_pointer() || argument.is_constant() {
            continue;
        }
        let object = argument.base_pointer();
        let outside = PointerUses::of(object);
        features.escaping_args += i32::from(inside.escapes > 0);
        if object.as_opcode(Opcode::LLVMAlloca).is_none() {
            features.callee_argument_accesses += inside.accesses;
            features.caller_argument_accesses +=
                if inside.accesses > 0 { outside.accesses } else { 0 };
            continue;
        }
        features.stack_args += 1;
        // This call is one of the escapes seen from outside.
        if inside.escapes == 0 && outside.escapes <= 1 {
            features.freed_stack_objects += 1;
            features.freed_stack_accesses += inside.accesses + outside.accesses;
        } else {
            features.kept_stack_accesses += inside.accesses;
            features.other_stack_escapes += outside.escapes - 1;
        }
    }
}

fn other_calls(features: &mut Features, site: &Site, ledger: &Ledger) {
    let uses = FunctionUses::of(site.callee);
    let calls = || uses.calls.iter().copied();
    let callers = || calls().map(Instruction::function);
    features.callee_users = uses.count + i32::from(site.callee.linkage() != Linkage::Local);
    features.callee_call_sites =
        if uses.calls.is_empty() { uses.count } else { clamp(uses.calls.len()) };
    features.callee_address_taken = uses.address_taken.into();
    features.callee_dies = site.is_last_use.into();
    features.sites_in_caller = count(callers(), |caller| caller == site.caller);
    features.sites_in_shared_callers =
        count(callers(), |caller| caller.linkage() == Linkage::Shared);
    features.sites_in_unemitted_callers =
        count(callers(), |caller| caller.linkage() == Linkage::AvailableExternally);
    features.sites_with_constants = count(calls(), |call| call.arguments().any(Value::is_constant));
    features.sites_invoking = count(calls(), |call| call.opcode() == Opcode::LLVMInvoke);
    features.settled_sites = ledger.declined_here(site.callee_id)
        + count(callers(), |caller| caller != site.caller && ledger.has_visited(caller));
    features.callee_can_die =
        (site.callee.is_deletable() && !uses.address_taken && features.settled_sites == 0).into();
    let call_bytes = calls().map(bytes::estimate).sum::<i32>();
    features.mean_call_bytes =
        call_bytes.checked_div(clamp(uses.calls.len())).unwrap_or(features.call_bytes);
}

/// A variable that only one function names can move into it, or fold away.
fn variables(features: &mut Features, site: &Site) {
    let mut seen = Vec::new();
    for access in site.callee.instructions().take(MAX_INSTRUCTIONS_READ) {
        let Some(variable) = access.accessed_pointer().map(Value::base_pointer) else { continue };
        let Some(uses) = VariableUses::of(variable) else { continue };
        features.callee_settled_loads +=
            i32::from(access.opcode() == Opcode::LLVMLoad && uses.stores <= 1);
        if !seen.contains(&variable) {
            seen.push(variable);
            let mut others = uses.users.iter().filter(|&&user| user != site.callee).peekable();
            match others.peek() {
                None => features.callee_own_variables += 1,
                Some(_) => {
                    features.joined_variables += i32::from(others.all(|&it| it == site.caller))
                }
            }
        }
    }
}

fn outcome(features: &mut Features, site: &Site) {
    let (body, folded) = (&site.callee_body, folding::fold(site));
    features.folded_bytes = folded.bytes;
    features.removed_bytes = body.bytes - folded.bytes;
    features.folded_calls = folded.calls;
    features.decided_branches = folded.decided_branches;

    let copy = folded.bytes + spill_bytes(body) - 3 * features.freed_stack_accesses
        + 4 * features.new_invokes;
    features.growth_bytes = copy - features.call_bytes;
    let remaining = (features.callee_call_sites - features.settled_sites).max(1);
    let saved = saved_by_deleting(site.callee, body, features.callee_can_die == 1);
    features.growth_if_all_inlined =
        remaining.saturating_mul(copy - features.mean_call_bytes) - saved;
    features.growth_per_site = features.growth_if_all_inlined / remaining;
}
