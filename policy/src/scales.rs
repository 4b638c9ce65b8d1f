//! The one place where time is weighed against bytes. Every action that adds instructions pays a
//! toll here, and every one that adds bytes is paid here for the instructions that it saves.

use crate::settings::Goal;

pub fn knob(name: &str, usual: f32) -> f32 {
    std::env::var(format!("AUSPEX_K_{name}")).ok().and_then(|it| it.parse().ok()).unwrap_or(usual)
}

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
            Goal::Small => knob("SMALL", 0.5),
            Goal::Balanced => knob("BALANCED", 2.0),
        };
        Scales { bytes_per_instruction }
    }

    /// The bytes that outweigh this `load`: instructions, each times its heat.
    pub fn bytes(self, load: f32) -> f32 {
        self.bytes_per_instruction * load
    }
}
