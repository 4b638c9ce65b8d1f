//! The lines of the logs of the size policies.

use crate::regalloc::NamedAdvice;
use crate::speed;
use serde::{Deserialize, Serialize};

/// A line of an `inline` log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    pub caller: String,
    pub callee: String,
    /// How many earlier decisions had this caller and callee.
    pub ordinal: u32,
    pub stock: bool,
    pub decision: bool,
    /// Who decided: a decider, or the name of a rule.
    pub by: String,
    pub score: Option<f32>,
    /// Absent where a rule decided before features were computed.
    pub features: Option<Vec<i32>>,
    /// The bytes that inlining saves, where a search measured them.
    pub saved: Option<i32>,
}

/// A line of a `tune`, `merge`, `regalloc` or `speed` log.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Action {
    pub function: String,
    pub action: String,
    /// What the plain rule would do.
    pub rule: bool,
    pub decision: bool,
    pub by: String,
    /// The bytes that the model expects the action to save.
    pub score: Option<f32>,
    /// The bytes that it does save, where they were measured.
    pub saved: Option<i32>,
    /// The bytes that the time it costs is worth.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub toll: u32,
    /// What inlining does, where a survey measured it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effect: Option<speed::Effect>,
    /// Absent where they are those of the line before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub features: Option<Vec<i32>>,
    /// The function's size with no action taken, as predicted and as measured.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub predicted_bytes: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
    /// Every function whose size the action changes, if there are several.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub touches: Vec<String>,
    /// The bytes by which the model expects the action to change the size, whichever way.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub swing: Option<f32>,
    /// What the register allocator was told.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub advice: Option<NamedAdvice>,
    /// Other advice that a survey measured, each with the bytes that it saves over its opposite.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tries: Vec<(NamedAdvice, i32)>,
}

fn is_zero(number: &u32) -> bool {
    *number == 0
}

impl Action {
    pub fn host(&self) -> &str {
        host_of(&self.function, &self.action)
    }
}

/// The function that holds a site. An outlined run is named `HOST.outlined.POSITION`, and a
/// hot call `HOST > CALLEE #ORDINAL`.
pub fn host_of<'a>(site: &'a str, action: &str) -> &'a str {
    let parts = match action {
        "outline" => site.rsplit_once(".outlined."),
        speed::INLINE_HOT => site.split_once(" > "),
        _ => None,
    };
    parts.map_or(site, |(host, _)| host)
}

/// A position in the source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    pub line: u32,
    /// Zero for a whole function.
    pub column: u32,
}

/// A line with its place. It wraps the line, so that no decider or learner can depend on `-g`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Placed<Line> {
    #[serde(flatten)]
    pub line: Line,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<Place>,
}
