//! The schema of the `heat` policy. Its model predicts how often a block runs.
//!
//! Heat is relative: code of heat 1 runs as often as the program's mean instruction. So a
//! hundredth of the instructions at heat 50 takes half of the time.

use crate::schema::{Schema, features};
use serde::{Deserialize, Serialize};

pub static SCHEMA: Schema = Schema {
    policy: "heat",
    names: Features::NAMES,
    descriptions: Features::DESCRIPTIONS,
    headings: Features::HEADINGS,
    outputs: &["heat"],
    actions: &[],
};

/// From here on, remarks and reports call code hot.
pub const HOT: f32 = 4.0;
/// The most that the model claims, and is taught. One input makes a few loops far hotter.
pub const MOST_PREDICTED: f32 = 128.0;
/// A frequency of once, or a share of all, as a feature.
pub const ONE: i32 = 64;

/// A surveyed program adds each run to a file beside the log: a little-endian `u64` for each line.
pub const COUNTS_EXTENSION: &str = "counts";

/// A line of a log: a function, or in a survey one of its blocks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub function: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub block: Option<u32>,
    /// Both are estimates of native code.
    pub instructions: u32,
    pub bytes: u32,
    /// The mean over its instructions.
    pub heat: f32,
    pub by: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub features: Option<Vec<i32>>,
}

/// The model's score is the natural logarithm of the heat.
pub fn from_score(score: f32) -> f32 {
    libm::expf(score).min(MOST_PREDICTED)
}

/// The plain rule: LLVM's static estimate, carried down the module's calls.
pub fn rule(features: &Features) -> f32 {
    libm::sqrtf(features.frequency_in_module as f32 / ONE as f32)
}

features! {
    ["Where the block lies in its function"]
    /// LLVM's static estimate of its runs for each call, in 64ths
    frequency,
    /// The same for each run of its innermost loop's header
    frequency_in_loop,
    /// The same over that of the function's most frequent block
    frequency_of_peak,
    /// The estimate carried down the calls, over the module's geometric mean, in 64ths
    frequency_in_module,
    /// Loops around it
    loop_depth,
    /// Those, and the most that lie around a chain of calls to its function
    depth_through_calls,
    /// It starts the function
    is_entry,
    /// It starts a loop
    is_header,
    /// It ends in a return
    returns,
    /// No run that gets here returns, though others do, and it is in no loop
    is_doomed,
    /// Only an exception leads here
    is_after_throw,
    /// It or a block that dominates it reports an error
    is_on_error_path,
    /// Each full turn of its loop passes through it
    always_runs_in_loop,
    /// It is reached only by leaving a loop
    leaves_loop,
    /// Blocks that dominate it
    dominators,
    /// Choices that lead to it, since its loop's header or the entry
    guards,
    /// Its place in the function's order, in 64ths
    position,
    /// Edges into it
    predecessors,
    /// Edges out of it
    successors,
    /// Targets of the largest switch or computed jump that dominates it
    cases_above,
    /// Its guard found two values equal (1), or unequal (-1)
    guard_is_equality,
    /// Its guard tests a pointer for null
    guard_tests_null,
    /// Its guard tests the result of a call
    guard_tests_call,
    /// The other side of its guard is doomed or reports an error
    guard_avoids_error,

    ["What it holds"]
    /// Instructions
    instructions,
    /// Loads
    loads,
    /// Stores
    stores,
    /// Loads and stores of 8 or 16 bits
    narrow_accesses,
    /// Addresses with a variable index
    indexings,
    /// Shifts, rotations and bitwise operations
    bit_operations,
    /// Operations on floating-point values or vectors
    float_operations,
    /// Phis
    phis,
    /// Calls
    calls,
    /// Calls to functions of other modules
    external_calls,
    /// Calls through pointers
    indirect_calls,
    /// Strings passed to calls
    strings,
    /// Calls to functions whose names or attributes speak of errors
    error_calls,
    /// Calls to functions whose names speak of setting up, allocating or tearing down
    setup_calls,

    // Shares are 64ths of the instructions.
    ["Its innermost loop"]
    /// The loop's instructions
    loop_instructions,
    /// It holds no other loop
    loop_is_innermost,
    /// Blocks that leave it
    loop_exits,
    /// The constant that an exit compares with, if there is one
    loop_bound,
    /// Targets of its largest switch or computed jump
    loop_cases,
    /// Its share of calls
    loop_calls,
    /// Its share of calls that set up or report errors
    loop_chores,
    /// Its share of loads and stores of 8 or 16 bits
    loop_narrow_accesses,
    /// Its share of indexed addresses
    loop_indexings,
    /// Its share of bit operations
    loop_bit_operations,
    /// Its share of floating-point and vector operations
    loop_float_operations,
    /// Its share of phis
    loop_phis,

    ["Its function"]
    /// The function's instructions
    function_instructions,
    /// Its blocks
    function_blocks,
    /// Its loops
    function_loops,
    /// Its deepest nest of loops
    function_depth,
    /// Targets of its largest switch or computed jump
    function_cases,
    /// Its parameters
    parameters,
    /// It has no result
    returns_nothing,
    /// Its share of instructions in loops
    function_in_loops,
    /// Its share of loads
    function_loads,
    /// Its share of stores
    function_stores,
    /// Its share of loads and stores of 8 or 16 bits
    function_narrow_accesses,
    /// Its share of indexed addresses
    function_indexings,
    /// Its share of bit operations
    function_bit_operations,
    /// Its share of multiplications
    function_products,
    /// Its share of floating-point and vector operations
    function_float_operations,
    /// Its share of calls
    function_calls,
    /// Its share of calls to other modules
    function_external_calls,
    /// Its share of strings
    function_strings,
    /// Its share of calls that report errors
    function_error_calls,
    /// Its share of calls that set up or tear down
    function_setup_calls,
    /// Its branches that the source marks as likely or unlikely
    function_hints,
    /// Its name speaks of errors or printing
    name_reports,
    /// Its name speaks of setting up or tearing down
    name_sets_up,
    /// Its name speaks of the main work, as `decode` or `solve` does
    name_works,
    /// Its name speaks of a small step, as `next` or `push` does
    name_steps,
    /// The source declares it inline
    has_inline_hint,
    /// The source forbids inlining it
    is_noinline,
    /// It is in the C++ library
    is_in_std,
    /// It is private to the module
    is_local,
    /// Other modules may define it too
    is_shared,

    ["The calls that lead to it"]
    /// The static estimate of its calls, for one call of each root, in 64ths
    entry_frequency,
    /// Places that call it
    call_sites,
    /// Those that lie in a loop
    call_sites_in_loops,
    /// Its address is taken
    is_address_taken,
    /// It can call itself
    is_recursive,
    /// The longest chain of calls from it
    height,
    /// The longest chain of calls to it
    depth,
    /// Some chain to it passes no error path and no function that reports
    is_reached_without_errors,
    /// Some such chain also passes no function that sets up
    is_reached_without_setup,
    /// The most functions in one chain to it whose names speak of the main work
    workers_above,
    /// Targets of the largest switch in a loop above a call to it, halved for each call between
    cases_in_callers,
    /// The highest share of bit operations and indexing in a loop that calls it
    arithmetic_in_callers,
    /// The module is the whole program, as far as a link can see it
    is_whole_program,
}
