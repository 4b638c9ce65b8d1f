//! How much of a launch's data is on the device already, and so costs no copy.

use serde::{Deserialize, Serialize};

/// A whole percentage of the bytes that the launch would otherwise copy, both ways.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Kept(u8);

impl Kept {
    pub const NONE: Kept = Kept(0);
    pub const ALL: Kept = Kept(100);

    pub fn of(kept_bytes: f64, all_bytes: f64) -> Kept {
        Kept((100.0 * kept_bytes / all_bytes.max(1.0)).round().min(100.0) as u8)
    }

    pub fn is_none(&self) -> bool {
        *self == Kept::NONE
    }

    pub fn copied_share(self) -> f64 {
        (1.0 - f64::from(self.0) / 100.0).max(0.0)
    }

    /// What is still copied of so many bytes.
    pub fn copied(self, bytes: u64) -> u64 {
        (bytes as f64 * self.copied_share()).round() as u64
    }
}

impl std::fmt::Display for Kept {
    fn fmt(&self, text: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(text, "{}%", self.0)
    }
}
