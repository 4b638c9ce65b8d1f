//! The ways to run a parallel region.

use serde::{Deserialize, Serialize};

/// The discriminants are the versions of a surveyed region, which the sweep's recorder picks among.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Schedule {
    /// One block for each thread, as without the plugin.
    Default = 0,
    /// A plain copy that never enters the runtime.
    Serial = 1,
    Static = 2,
    DynamicCoarse = 3,
    DynamicFine = 4,
    Guided = 5,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Config {
    pub schedule: Schedule,
    /// The team is at most the machine's cores divided by this. With 1 it is the program's own.
    pub team_divisor: u32,
}

impl Schedule {
    pub const ALL: [Schedule; 6] = [
        Schedule::Default,
        Schedule::Serial,
        Schedule::Static,
        Schedule::DynamicCoarse,
        Schedule::DynamicFine,
        Schedule::Guided,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Schedule::Default => "default",
            Schedule::Serial => "serial",
            Schedule::Static => "static",
            Schedule::DynamicCoarse => "dynamic-coarse",
            Schedule::DynamicFine => "dynamic-fine",
            Schedule::Guided => "guided",
        }
    }

    /// The chunk is the trip count over this many times the threads, and at least 1. So the cost
    /// of handing out chunks does not grow with the input, as it would with a fixed chunk.
    pub fn chunks_per_thread(self) -> Option<u32> {
        match self {
            Schedule::Default | Schedule::Serial => None,
            Schedule::Static => Some(32),
            Schedule::DynamicCoarse => Some(8),
            Schedule::DynamicFine | Schedule::Guided => Some(64),
        }
    }
}

impl Config {
    pub const DEFAULT: Config = Config::new(Schedule::Default, 1);
    pub const SERIAL: Config = Config::new(Schedule::Serial, 1);
    /// What the model may choose instead of the default, in the order of its outputs.
    pub const CHOICES: [Config; 12] = [
        Config::SERIAL,
        Config::new(Schedule::Static, 1),
        Config::new(Schedule::DynamicCoarse, 1),
        Config::new(Schedule::DynamicFine, 1),
        Config::new(Schedule::Guided, 1),
        Config::new(Schedule::Default, 2),
        Config::new(Schedule::Default, 4),
        Config::new(Schedule::Default, 8),
        Config::new(Schedule::DynamicCoarse, 2),
        Config::new(Schedule::DynamicCoarse, 4),
        Config::new(Schedule::Default, 16),
        Config::new(Schedule::Default, 32),
    ];

    pub const fn new(schedule: Schedule, team_divisor: u32) -> Config {
        Config { schedule, team_divisor }
    }

    pub fn threads(self, cores: u32) -> u32 {
        if self == Config::SERIAL { 1 } else { cores / self.team_divisor }
    }

    /// Whether iterations that shared a thread may now run at the same time.
    pub fn moves_iterations(self) -> bool {
        self != Config::DEFAULT && self != Config::SERIAL
    }

    pub fn idles_cores(self) -> bool {
        self == Config::SERIAL || self.team_divisor > 1
    }

    /// A smaller team of one thread would only be a slower serial copy.
    pub fn exists_on(self, cores: u32) -> bool {
        self.team_divisor == 1 || self.threads(cores) >= 2
    }
}
