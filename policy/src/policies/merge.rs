//! The schema of the `merge` policy. Its model predicts the bytes that one merge saves.

use crate::schema::{Schema, features};

pub const ACTIONS: [&str; 4] = ["merge-identical", "merge-similar", "outline", "narrow-tables"];

pub static SCHEMA: Schema = Schema {
    policy: "merge",
    names: Features::NAMES,
    descriptions: Features::DESCRIPTIONS,
    headings: Features::HEADINGS,
    outputs: &["merge"],
    actions: &ACTIONS,
};

features! {
    // First, because it sets the scale of the score.
    /// Estimated bytes of all the copies of the repeated code
    repeated_bytes,

    ["The estimate"]
    /// Estimated bytes saved
    estimated_saving,
    /// Estimated bytes saved, per 100 bytes of all the copies
    saving_share,
    /// The copies are whole functions, with the same constants
    is_identical,
    /// The copies are whole functions, with different constants
    is_similar,
    /// The copies are runs of instructions
    is_outline,
    /// Copies of the code
    copies,
    /// Copies in functions that other objects may define too
    shared_copies,
    /// The linker keeps one of all the bodies that objects make for this code
    shared_body,
    /// Estimated bytes of one copy
    body_bytes,
    /// Estimated bytes that the one body takes beyond that, for its frame and unwind entry
    overhead_bytes,
    /// Estimated bytes of all the new calls and thunks
    site_bytes,

    ["What a copy holds"]
    /// Instructions in one copy
    instructions,
    /// Blocks in one copy
    blocks,
    /// Calls in one copy
    calls,
    /// Calls in one copy that may be jumps
    tail_calls,
    /// Calls to intrinsics that emit code, in one copy
    intrinsics,
    /// Loads in one copy
    loads,
    /// Stores in one copy
    stores,
    /// Comparisons in one copy
    comparisons,
    /// Instructions in one copy that give floats or vectors
    float_values,
    /// Landing pads in one copy
    landing_pads,
    /// Constant addresses in one copy, without callees
    addresses,

    ["Parameters"]
    /// Values that the body takes, before constants are added
    inputs,
    /// Constants that become parameters
    added_parameters,
    /// Added parameters that are addresses
    address_parameters,
    /// Added parameters that are called
    callee_parameters,
    /// Added parameters that are offsets from a pointer
    offset_parameters,
    /// Operands that are no longer constant
    varying_operands,
    /// Parameters that do not fit in registers
    stack_parameters,

    ["Where the copies lie"]
    /// Functions that become thunks
    thunks,
    /// Functions that are deleted or become aliases
    removed_functions,
    /// Calls that are sent to the body instead
    redirected_calls,
    /// Functions that hold the runs
    hosts,
    /// Runs in functions that make no call so far
    leaf_sites,
    /// Runs right after a call, where few registers are live
    sites_after_call,
    /// Runs right before a call
    sites_before_call,
    /// Runs right before a return or an `unreachable`
    sites_before_exit,
    /// Inputs, over all runs, that are stack objects
    stack_inputs,
    /// Inputs, over all runs, that are parameters of their function
    parameter_inputs,
    /// Inputs, over all runs, that have no other use
    single_use_inputs,
    /// Inputs that are one bit wide
    flag_inputs,
    /// Values that the outlined body keeps across a call
    values_across_calls,
    /// The run gives a value
    has_output,
    /// The run gives a value that is one bit wide
    gives_flag,
    /// The run gives a value that it has just loaded
    gives_load,
    /// The run starts with a call
    starts_with_call,
    /// The run ends with a call that becomes a jump
    ends_with_jump,

    ["The target"]
    /// The body needs an unwind entry
    has_unwind_entry,
    /// The build keeps frame pointers
    keeps_frame_pointer,
    /// The target is x86, of either width
    target_x86,
    /// The target is AArch64
    target_aarch64,
    /// The target is 32-bit Arm
    target_arm,
    /// The target is RISC-V
    target_riscv,
    /// The target is WebAssembly
    target_wasm,
    /// Bytes in a pointer
    pointer_bytes,
}
