//! The schema of the `speed` policy. From the features of `inline`, its model predicts what inlining
//! a call does to code that is built for speed.

use crate::inline::Features;
use crate::schema::Schema;
use serde::{Deserialize, Serialize};

pub const INLINE_HOT: &str = "inline-hot";
pub const SPLIT_COLD: &str = "split-cold";
pub const BUILD_BRISK: &str = "build-brisk";
pub const BUILD_FAST: &str = "build-fast";
pub const SHRINK_COLD: &str = "shrink-cold";
pub const WIDEN_LOOPS: &str = "widen-loops";

pub static SCHEMA: Schema = Schema {
    policy: "speed",
    names: Features::NAMES,
    descriptions: Features::DESCRIPTIONS,
    headings: Features::HEADINGS,
    outputs: &["instructions", "bytes"],
    actions: &[INLINE_HOT, SPLIT_COLD, BUILD_BRISK, BUILD_FAST, WIDEN_LOOPS, SHRINK_COLD],
};

/// What inlining one call does to its caller.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Effect {
    /// Saved each time that the call runs.
    pub instructions: f32,
    /// Added.
    pub bytes: f32,
}

/// The scores count in these steps for each doubling.
const STEPS: f32 = 2.0;

impl Effect {
    /// The plain rule.
    pub fn estimate(features: &Features) -> Effect {
        let call = 2 + features.argument_count + 2 * features.callee_values_across_calls.min(6);
        let folded = features.removed_bytes / 8 + features.freed_stack_accesses;
        Effect { instructions: (call + folded) as f32, bytes: features.growth_bytes as f32 }
    }

    /// The model's scores correct the plain rule.
    pub fn predicted(features: &Features, scores: &[f32]) -> Effect {
        let value = |steps: f32| (libm::exp2f(steps.abs().min(40.0) / STEPS) - 1.0).copysign(steps);
        let [instructions, bytes] = Effect::estimate(features).in_steps();
        Effect { instructions: value(instructions + scores[0]), bytes: value(bytes + scores[1]) }
    }

    /// Those that would predict this effect.
    pub fn scores(self, features: &Features) -> [f32; 2] {
        let (own, rule) = (self.in_steps(), Effect::estimate(features).in_steps());
        [own[0] - rule[0], own[1] - rule[1]]
    }

    fn in_steps(self) -> [f32; 2] {
        [self.instructions, self.bytes].map(|it| (STEPS * libm::log2f(1.0 + it.abs())).copysign(it))
    }
}
