//! The schema of the `inline` policy. "Bytes" are estimates of native code made from the IR.

use crate::schema::{Schema, features};

pub static SCHEMA: Schema = Schema {
    policy: "inline",
    names: Features::NAMES,
    descriptions: Features::DESCRIPTIONS,
    headings: Features::HEADINGS,
    outputs: &["inline"],
    actions: &[],
};

features! {
    // MLGO's features, under MLGO's names. The first 25 come from LLVM's cost analysis.
    ["MLGO's features"]
    /// Cost saved by splitting the caller's stack objects into scalars
    sroa_savings,
    /// Cost of the stack objects that still cannot be split
    sroa_losses,
    /// Cost of the loads that become redundant
    load_elimination,
    /// Penalty for the calls that the callee makes
    call_penalty,
    /// Cost of setting up the arguments of those calls
    call_argument_setup,
    /// Cost of the callee's relative loads
    load_relative_intrinsic,
    /// Argument set-up of the calls that stay calls in native code
    lowered_call_arg_setup,
    /// Penalty for the callee's indirect calls
    indirect_call_penalty,
    /// Cost of the callee's jump tables
    jump_table_penalty,
    /// Cost of the callee's small switches
    case_cluster_penalty,
    /// Cost of reachable switch defaults
    switch_default_dest_penalty,
    /// Cost of the callee's other switches
    switch_penalty,
    /// Cost of the instructions that do not simplify
    unsimplified_common_instructions,
    /// Penalty for the callee's loops
    num_loops,
    /// Callee blocks that these arguments make dead
    dead_blocks,
    /// Callee instructions that these arguments simplify
    simplified_instructions,
    /// Arguments that are constants
    constant_args,
    /// Arguments that are a constant offset from a pointer
    constant_offset_ptr_args,
    /// Cost of the call itself, negated
    callsite_cost,
    /// The callee has the cold calling convention
    cold_cc_penalty,
    /// This is the only call to a local function
    last_call_to_static_bonus,
    /// More than one callee block stays live
    is_multiple_blocks,
    /// Indirect calls in the callee that would be inlined in turn
    nested_inlines,
    /// Cost of those nested inlines
    nested_inline_cost_estimate,
    /// The cost analysis's threshold
    threshold,
    /// Blocks in the callee
    callee_basic_block_count,
    /// Longest chain of calls below the caller, before any inlining
    callsite_height,
    /// Functions defined in the module
    node_count,
    /// Constant arguments of the call
    nr_ctant_params,
    /// LLVM's cost of inlining, computed without a threshold
    cost_estimate,
    /// Calls to defined functions in the module
    edge_count,
    /// Uses of the caller, plus one if other modules can see it
    caller_users,
    /// Targets of conditional branches in the caller
    caller_conditionally_executed_blocks,
    /// Blocks in the caller
    caller_basic_block_count,
    /// Targets of conditional branches in the callee
    callee_conditionally_executed_blocks,
    /// Uses of the callee, plus one if other modules can see it
    callee_users,
    /// The callee's body is here only to be inlined
    is_callee_avail_external,
    /// The caller's body is here only to be inlined
    is_caller_avail_external,

    ["The outcome, as plain code expects it"]
    /// The stock heuristic would inline
    stock_inlines,
    /// Bytes that the caller gains: the folded callee, less the call
    growth_bytes,
    /// Bytes that the module gains if every remaining call is inlined and the callee then dies
    growth_if_all_inlined,
    /// That growth for each of those calls
    growth_per_site,
    /// `growth_if_all_inlined` for the caller as it stands
    growth_if_caller_inlined,

    ["Whether the callee dies"]
    /// Inlining this call leaves the callee unused and deletable
    callee_dies,
    /// The callee is deletable and every use is a call that is still to be decided
    callee_can_die,
    /// The callee has local linkage
    callee_is_local,
    /// Other modules may hold a copy of the callee, of which the linker keeps one
    callee_is_shared,
    /// Direct calls to the callee
    callee_call_sites,
    /// The callee is used other than by being called
    callee_address_taken,
    /// Calls to the callee that were already left as calls
    settled_sites,
    /// Calls to the callee from this caller
    sites_in_caller,
    /// Calls to the callee from functions that are shared
    sites_in_shared_callers,
    /// Calls to the callee from functions that are never emitted
    sites_in_unemitted_callers,
    /// Calls to the callee with a constant argument
    sites_with_constants,
    /// Calls to the callee that have an unwind path
    sites_invoking,
    /// Mean bytes of a call to the callee
    mean_call_bytes,

    ["What the callee is"]
    /// Bytes of the callee
    callee_bytes,
    /// Instructions in the callee, markers apart
    callee_instructions,
    /// Calls that the callee makes
    callee_calls,
    /// Indirect calls that the callee makes
    callee_indirect_calls,
    /// Calls in the callee to deletable functions
    callee_calls_to_deletable,
    /// Calls in the callee whose result it returns at once
    callee_tail_calls,
    /// Calls in the callee that never return
    callee_noreturn_calls,
    /// Memory copies and fills in the callee
    callee_memory_intrinsics,
    /// Loads in the callee
    callee_loads,
    /// Stores in the callee
    callee_stores,
    /// Operands in the callee that are addresses of globals
    callee_global_operands,
    /// Phi nodes in the callee
    callee_phis,
    /// Backward branches in the callee
    callee_back_edges,
    /// Floating-point and vector results in the callee
    callee_float_values,
    /// Results in the callee that are 64-bit or wider integers
    callee_wide_values,
    /// Operands in the callee that are constants too wide for an instruction to hold
    callee_wide_constants,
    /// Loads and stores in the callee that may be misaligned
    callee_unaligned_accesses,
    /// Multiplications and divisions in the callee
    callee_multiplications,
    /// Calls in the callee to other intrinsics, and its inline assembly
    callee_other_intrinsics,
    /// Values in the callee that are used after a later call
    callee_values_across_calls,
    /// Bytes of the callee's stack objects
    callee_stack_bytes,
    /// The callee was declared `inline`
    callee_has_hint,
    /// The callee writes no memory
    callee_only_reads,
    /// The callee is cold or never returns
    callee_is_cold,
    /// Length of a shared callee's mangled name: long ones are used by few modules
    callee_name_length,
    /// A shared callee is in namespace `std`
    callee_in_std,
    /// A shared callee is a destructor
    callee_is_destructor,

    ["What the arguments fold"]
    /// Bytes of the callee that survive these constant arguments
    folded_bytes,
    /// Bytes of the callee that they remove
    removed_bytes,
    /// Calls in the callee that survive them
    folded_calls,
    /// Branches and switches that they decide
    decided_branches,
    /// Function arguments that the callee calls
    devirtualized_args,
    /// Arguments that point into the caller's stack objects
    stack_args,
    /// Stack objects that only this call keeps in memory
    freed_stack_objects,
    /// Loads and stores of those objects, in caller and callee
    freed_stack_accesses,
    /// Loads and stores in the callee of stack objects that stay in memory
    kept_stack_accesses,
    /// Other calls and escapes that keep those objects in memory
    other_stack_escapes,
    /// Loads and stores that the callee makes through its other pointer arguments
    callee_argument_accesses,
    /// Loads and stores that the caller makes through the same pointers
    caller_argument_accesses,
    /// Pointer arguments that the callee passes on or stores
    escaping_args,

    ["Argument set-up and the result"]
    /// Bytes of the call, with its set-up
    call_bytes,
    /// Arguments of the call
    argument_count,
    /// Arguments that are addresses of globals
    global_args,
    /// Arguments that are computed addresses
    address_args,
    /// Arguments that are loaded just for the call
    loaded_args,
    /// Arguments that are the caller's own parameters
    forwarded_args,
    /// Arguments that the caller also uses elsewhere
    reused_args,
    /// Arguments that the callee ignores
    unused_args,
    /// Bytes of the arguments that are copied by value
    byval_bytes,
    /// Uses of the call's result
    result_uses,
    /// The callee returns a value that this call ignores
    result_ignored,
    /// The result only decides a branch
    result_decides_branch,
    /// The result is an aggregate
    result_is_aggregate,
    /// The caller returns right after the call
    call_is_last,
    /// Distinct paths by which the callee returns
    callee_return_paths,
    /// Those that return a constant
    callee_constant_returns,

    ["Unwind paths"]
    /// The call has an unwind path
    call_is_invoke,
    /// Calls in the callee that would each gain that path
    new_invokes,
    /// The call is in a landing pad
    call_in_landing_pad,
    /// The call is in a block that never returns
    call_in_dead_end,
    /// Landing pads in the callee
    callee_landing_pads,
    /// Calls with an unwind path in the callee
    callee_invokes,
    /// Landing pads in the caller
    caller_landing_pads,
    /// The callee needs an entry in the unwind table
    callee_has_unwind_entry,

    ["What the caller is"]
    /// Bytes of the caller
    caller_bytes,
    /// Calls that the caller makes
    caller_calls,
    /// Backward branches in the caller
    caller_back_edges,
    /// Values in the caller that are used after a later call
    caller_values_across_calls,
    /// Bytes of the caller's stack objects
    caller_stack_bytes,
    /// The caller has local linkage
    caller_is_local,
    /// Other modules may hold a copy of the caller
    caller_is_shared,
    /// The caller is used other than by being called
    caller_address_taken,
    /// The caller is compiled at `-Oz`, not `-Os`
    caller_is_minsize,
    /// The caller keeps a frame pointer
    caller_has_frame_pointer,
    /// The call is in the caller's first block
    call_in_entry_block,
    /// Calls already inlined into the caller
    caller_inlined_calls,

    ["The whole program"]
    /// Local functions, per 100 that the module defines: nearly all at a link
    local_functions,
    /// Local variables that the callee names, and no other function
    callee_own_variables,
    /// Those that the caller names too, and which would then have one user left
    joined_variables,
    /// Loads in the callee of local variables that nothing but one store changes
    callee_settled_loads,

    ["The target"]
    /// The target is x86, 32 or 64 bits
    target_is_x86,
    /// The target is AArch64
    target_is_aarch64,
    /// The target is 32-bit Arm or Thumb
    target_is_arm,
    /// The target is Cortex-M0 or M23
    target_is_thumb1,
    /// The target is RISC-V
    target_is_riscv,
    /// Bytes in a pointer
    pointer_bytes,
}
