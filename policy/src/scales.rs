//! The one place where time is weighed against bytes. Every action that adds instructions pays a
//! toll here, and every one that adds bytes is paid here for the instructions that it saves.

use crate::settings::Goal;

/// The prices allow for the model's errors. Heat from a profile needs no such margin, and weighs this.
pub const PROFILE_WEIGHT: f32 = 0.5;

#[derive(Clone, Copy)]
pub struct Scales {
    /// What one more instruction at heat 1 is worth. An instruction has about four bytes, so at 4
    /// a percent of time weighs as much as a percent of size.
    bytes_per_instruction: f32,
}

impl Scales {
    pub fn of(goal: Goal) -> Scales {
        let bytes_per_instruction = match goal {
            Goal::Smallest => 0.0,
            Goal::Small => 0.4,
            Goal::Balanced => 6.0,
        };
        Scales { bytes_per_instruction }
    }

    /// The bytes that outweigh this `load`: instructions, each times its heat.
    pub fn bytes(self, load: f32) -> f32 {
        self.bytes_per_instruction * load
    }
}
