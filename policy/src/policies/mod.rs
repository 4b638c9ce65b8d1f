//! The registry: a row for each policy. Settings, pass names, the pipeline and the command's
//! `features`, `train`, `export` and `doctor` all read it.

pub mod device;
pub mod heat;
pub mod inline;
pub mod merge;
pub mod numa;
pub mod openmp;
pub mod regalloc;
pub mod speed;
pub mod tune;

use crate::schema::Schema;

/// Hands the rows to the macro `$read`. A row starts with the policy's module in the plugin, whose
/// name is also the policy's, and that of the module here that has its `SCHEMA`.
#[macro_export]
macro_rules! registry {
    ($read:ident) => {
        $read! {
            /// Which calls to inline
            size::inline { place: Inliner, trainer: Calls, model: "inline.onnx" }
            /// Which passes and choices of code generation each function gets
            size::tune { place: Last, trainer: Actions, model: "tune.onnx" }
            /// Which similar code to share
            size::merge { place: End, trainer: Offers, model: "merge.onnx" }
            /// Which values get a register, and which one
            size::regalloc { place: Allocator, trainer: Exponents, model: "regalloc.onnx" }
            /// How often each block runs
            size::heat { place: Optimised, trainer: Counts, model: "heat.onnx" }
            /// Which hot code to build for speed
            size::speed { place: Heated, trainer: Effects, model: "speed.onnx" }
            /// Threads and schedules of parallel loops
            parallel::openmp { place: Start, trainer: Schedules, model: "openmp.onnx" }
            /// CPU or GPU for a kernel
            parallel::device { place: EveryBuild, trainer: Devices, model: "device.onnx" }
            /// Threads, placement and prefetchers on a NUMA machine
            parallel::numa { place: Untouched, trainer: Placements, model: "numa.onnx" }
        }
    };
}

pub struct Policy {
    pub name: &'static str,
    pub summary: &'static str,
    pub schema: &'static Schema,
    /// Until it has one, a policy follows its plain rule.
    pub embedded_model: Option<&'static [u8]>,
    pub place: Place,
    pub trainer: Trainer,
}

/// Where a policy runs, in the order of a compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    /// On the front end's IR, even at `-O0`.
    EveryBuild,
    /// On the front end's IR, before any policy has changed it.
    Untouched,
    /// Before the optimiser.
    Start,
    /// As the advisor of LLVM's inliner.
    Inliner,
    /// Straight after the optimiser. With LTO, that is at the link.
    Optimised,
    /// Once each block has its heat.
    Heated,
    /// On the IR that is left.
    End,
    /// After all that changes IR.
    Last,
    /// In the back end, around LLVM's register allocator. Its pass only marks functions.
    Allocator,
}

/// What `auspex train` learns a policy's model from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trainer {
    /// Sizes after a sequence of choices, each of which changes the later ones.
    Calls,
    /// Each function's size after each action of a table.
    Actions,
    /// The bytes that each offer saves. An offer has features of its own.
    Offers,
    /// Each function's size under pairs of opposite advice.
    Exponents,
    /// The runs of each block, as surveyed programs count them.
    Counts,
    /// The instructions that inlining each call saves, and the bytes that it adds.
    Effects,
    /// Run times by threads and schedule.
    Schedules,
    /// Run times by device.
    Devices,
    /// Run times by NUMA configuration.
    Placements,
}

macro_rules! embedded {
    () => {
        None
    };
    ($file:literal) => {
        Some(include_bytes!(concat!("../../models/", $file)))
    };
}

macro_rules! rows {
    ($(#[doc = $summary:expr] $layer:ident::$name:ident {
        place: $place:ident, trainer: $trainer:ident $(, model: $model:literal)?
    })*) => {
        &[$(Policy {
            name: stringify!($name),
            summary: $summary.trim_ascii(),
            schema: &$name::SCHEMA,
            embedded_model: embedded!($($model)?),
            place: Place::$place,
            trainer: Trainer::$trainer,
        }),*]
    };
}

pub static POLICIES: &[Policy] = registry!(rows);

impl Policy {
    pub fn named(name: &str) -> Option<&'static Policy> {
        POLICIES.iter().find(|policy| policy.name == name)
    }

    pub fn of(schema: &Schema) -> &'static Policy {
        Policy::named(schema.policy).expect("every schema has a row")
    }

    /// In the order of a compile.
    pub fn in_order() -> impl Iterator<Item = &'static Policy> {
        let mut policies = Vec::from_iter(POLICIES);
        policies.sort_by_key(|policy| policy.place);
        policies.into_iter()
    }

    /// Those that learn from bytes, not from run times.
    pub fn for_size() -> impl Iterator<Item = &'static Policy> + Clone {
        POLICIES.iter().filter(|policy| policy.is_for_size())
    }

    pub fn is_for_size(&self) -> bool {
        matches!(
            self.trainer,
            Trainer::Calls | Trainer::Actions | Trainer::Offers | Trainer::Exponents
        )
    }

    /// Whether it weighs time for the size policies, and so is on when any of those is.
    pub fn serves_goal(&self) -> bool {
        matches!(self.trainer, Trainer::Counts | Trainer::Effects)
    }

    /// Its name in `opt -passes=` and `-Rpass=`.
    pub fn pass_name(&self) -> String {
        format!("auspex-{}", self.name)
    }
}
