//! The schema of the `tune` policy. Its model is the size predictor: it scores the bytes that each
//! late action saves in a function, the function's own bytes, and how far each action moves them.

mod actions;
pub mod covered;
pub mod fragments;
pub mod order;
mod set;

pub use actions::{ACTIONS, Action, Effect, LATE, Need, Risk, Scope, Slows};
pub use set::Set;

use crate::schema::{Schema, features};

/// Stands for the function in the log lines of module-wide actions.
pub const WHOLE_MODULE: &str = "";

/// The model overrules the plain rule only by more than this. It is in scores, not bytes, because the
/// model's error grows with the function.
pub const MARGIN: f32 = 0.4;

pub static SCHEMA: Schema = Schema {
    policy: "tune",
    names: Features::NAMES,
    descriptions: Features::DESCRIPTIONS,
    headings: Features::HEADINGS,
    outputs: &OUTPUTS,
    actions: &action_names::<{ ACTIONS.len() }>(),
};

const OUTPUTS: [&str; 2 * LATE + 1] = {
    let (mut names, mut index) = ([""; _], 0);
    while index < LATE {
        (names[index], names[swing_of(index)]) = (ACTIONS[index].name, SWING_NAMES[index]);
        index += 1;
    }
    names[LATE] = "bytes";
    names
};

const SWING_NAMES: [&str; LATE] = {
    const WIDTH: usize = 48;
    const PREFIX: &[u8] = b"swing-of-";
    static TEXTS: [[u8; WIDTH]; LATE] = {
        let (mut texts, mut index) = ([[b' '; WIDTH]; LATE], 0);
        while index < LATE {
            let (prefix, rest) = texts[index].split_at_mut(PREFIX.len());
            prefix.copy_from_slice(PREFIX);
            let name = ACTIONS[index].name.as_bytes();
            rest.split_at_mut(name.len()).0.copy_from_slice(name);
            index += 1;
        }
        texts
    };
    let (mut names, mut index) = ([""; LATE], 0);
    while index < LATE {
        let Ok(name) = str::from_utf8(TEXTS[index].trim_ascii_end()) else {
            panic!("names are ASCII")
        };
        names[index] = name;
        index += 1;
    }
    names
};

/// The output that says how far a late action changes the size, whichever way.
pub const fn swing_of(action: usize) -> usize {
    LATE + 1 + action
}

/// Of the first actions of the table.
const fn action_names<const COUNT: usize>() -> [&'static str; COUNT] {
    let (mut names, mut index) = ([""; COUNT], 0);
    while index < COUNT {
        names[index] = ACTIONS[index].name;
        index += 1;
    }
    names
}

/// The last score counts the doublings from the first feature to the true size, in such steps.
const STEPS_PER_DOUBLING: f32 = 8.0;

pub fn bytes_from_score(score: f32, features: &[i32]) -> u64 {
    (features[0].max(1) as f32 * libm::exp2f(score / STEPS_PER_DOUBLING)).round() as u64
}

pub fn score_from_bytes(bytes: u64, features: &[i32]) -> f32 {
    STEPS_PER_DOUBLING * libm::log2f(bytes.max(1) as f32 / features[0].max(1) as f32)
}

features! {
    // First, because it sets the scale of the scores.
    /// Estimated bytes of the function's native code
    estimated_bytes,

    ["The function"]
    /// Instructions, not counting markers
    instructions,
    /// Basic blocks
    blocks,
    /// Instructions in the largest block
    largest_block,
    /// Instructions in the first block
    entry_block,
    /// Parameters
    parameters,
    /// Floating-point and vector parameters
    float_parameters,
    /// The function returns a value
    returns_value,
    /// The function has local linkage
    is_local,
    /// It is compiled at `-Oz`, not `-Os`
    is_minsize,
    /// It needs an entry in the unwind tables
    has_unwind_entry,
    /// The build asked it to keep a frame pointer
    has_frame_pointer,
    /// It has a section of its own, as under `-ffunction-sections`
    has_own_section,
    /// The module is position-independent code
    is_position_independent,
    /// Its name is mangled as C++
    is_cxx,
    /// Its name is mangled as Rust
    is_rust,

    ["Control flow"]
    /// Two-way branches
    conditional_branches,
    /// Unconditional branches
    plain_branches,
    /// Blocks that hold only phis and a branch
    empty_blocks,
    /// Blocks with several predecessors
    joins,
    /// Edges from a block with several successors to one with several predecessors
    critical_edges,
    /// Edges that pass over more than about 128 bytes
    long_edges,
    /// Branches on an `and` or an `or` of conditions
    combined_conditions,
    /// Those whose operands both compare with a constant
    combined_simple_conditions,
    /// Edges into the block that returns
    return_paths,
    /// The first block branches to the return before any call
    entry_may_return,
    /// Blocks that end in `unreachable`
    unreachable_ends,
    /// Landing pads
    landing_pads,
    /// Switches
    switches,
    /// Cases of all switches
    switch_cases,
    /// Distinct targets of each switch, summed
    switch_targets,
    /// Cases of the largest switch
    largest_switch,
    /// Switches dense enough for a jump table
    table_switches,
    /// Entries of those jump tables
    table_entries,
    /// Cases of those switches
    table_cases,
    /// Runs of adjacent cases with one target in those switches
    table_ranges,
    /// Switches whose default is unreachable
    switches_without_default,

    ["Loops"]
    /// Targets of backward branches
    loops,
    /// Deepest nesting of loops
    loop_depth,
    /// Instructions in loops
    loop_instructions,
    /// Calls in loops
    loop_calls,
    /// Stores in loops
    loop_stores,
    /// Loads in loops from an address computed outside
    loop_invariant_loads,
    /// Other instructions in loops whose operands all come from outside
    loop_invariant_operations,
    /// Non-zero integer constants in loops that need a register
    loop_constants,
    /// Addresses of globals used in loops
    loop_globals,
    /// Addresses of stack objects passed to calls in loops
    loop_stack_addresses,
    /// Phis at the heads of loops
    loop_phis,
    /// Those that add a constant to an integer
    integer_counters,
    /// Those that add a constant to a pointer
    pointer_counters,
    /// Counters that start at zero
    counters_from_zero,
    /// Counters with a negative step
    counters_downwards,
    /// Uses of counters as array indices
    counter_indices,
    /// Those with an element size other than 1, 2, 4 or 8 bytes
    counter_odd_strides,
    /// Uses of counters other than as an index, in a comparison or in the step
    counter_other_uses,
    /// Loops whose head decides whether to leave
    top_tested_loops,
    /// Loops of one block
    single_block_loops,

    ["Calls"]
    /// Calls that native code makes too
    calls,
    /// Calls through a pointer
    indirect_calls,
    /// Calls to functions defined in this module
    local_calls,
    /// Calls with a variable number of arguments
    variadic_calls,
    /// Calls that do not return
    noreturn_calls,
    /// Calls with a landing pad
    invokes,
    /// Calls that can become jumps
    tail_calls,
    /// Calls to `memcpy`, `memmove` and `memset`
    memory_intrinsics,
    /// Those of unknown size or over 32 bytes
    large_memory_intrinsics,
    /// Other intrinsics that emit code
    other_intrinsics,
    /// Arguments of all calls
    arguments,
    /// Non-zero constant arguments that fit a signed byte
    small_constant_arguments,
    /// Zero and null arguments
    zero_arguments,
    /// Arguments that are addresses of globals
    global_arguments,
    /// Arguments that are addresses of stack objects
    stack_address_arguments,
    /// Arguments past the sixth
    stack_passed_arguments,

    ["Values"]
    /// Values that outlive a call
    values_across_calls,
    /// The most values that outlive any one call
    most_across_one_call,
    /// The most values live at once
    most_live_values,
    /// Phis
    phis,
    /// Inputs of all phis
    phi_inputs,
    /// Non-zero constants that fit a signed byte, in phis, selects and returns
    small_constant_choices,
    /// Distinct values among those
    distinct_small_choices,
    /// Zeros and nulls in phis, selects and returns
    zero_choices,
    /// Selects
    selects,
    /// Instructions without effects whose users are all in one later block
    sinkable,
    /// Loads among those
    sinkable_loads,
    /// Integer constants that need more than 8 bits
    medium_constants,
    /// Integer constants that need more than 16 bits
    large_constants,
    /// Uses of a constant over 8 bits after its first
    repeated_constants,
    /// Distinct globals whose address is used
    distinct_globals,
    /// Uses of a global's address after its first
    repeated_globals,

    ["Memory and arithmetic"]
    /// Stack objects
    stack_objects,
    /// Their bytes
    stack_bytes,
    /// Loads and stores of stack objects
    stack_accesses,
    /// Loads
    loads,
    /// Stores
    stores,
    /// Stores of constants
    constant_stores,
    /// Loads and stores of 8 or 16 bits
    narrow_accesses,
    /// Addresses at a constant offset
    constant_offsets,
    /// Those used in another block
    shared_offsets,
    /// Addresses with a variable index
    variable_offsets,
    /// Those whose index adds a constant
    offsets_of_sums,
    /// Addresses computed from another computed address
    offsets_of_offsets,
    /// Additions and subtractions
    additions,
    /// Those with another as an operand
    chained_additions,
    /// Bitwise operations
    logic,
    /// Shifts
    shifts,
    /// Multiplications
    multiplications,
    /// Divisions and remainders
    divisions,
    /// Comparisons
    comparisons,
    /// Comparisons with zero or null
    zero_comparisons,
    /// Zero and sign extensions
    extensions,
    /// Truncations
    truncations,
    /// Integer results of 64 bits or more
    wide_values,
    /// Floating-point and vector results
    float_values,

    ["The target"]
    /// The target is x86-64
    target_is_x86,
    /// The target is Cortex-M
    target_is_thumb,
    /// The target is Cortex-M0 or M23
    target_is_thumb1,
    /// The target is AArch64
    target_is_aarch64,
    /// The target is 32-bit RISC-V
    target_is_riscv,
    /// The target is WebAssembly
    target_is_wasm,
}
