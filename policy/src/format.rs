//! The keys `format` and `version`, with which each of our JSON files begins.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, de::DeserializeOwned};

pub struct Format {
    pub name: &'static str,
    pub version: u32,
}

#[derive(Deserialize)]
struct Stamp {
    format: String,
    version: u32,
}

impl Format {
    /// `expected` says what the text is not, if it lacks the two keys.
    pub fn parse<T: DeserializeOwned>(&self, text: &str, expected: &str) -> Result<T> {
        let text = without_byte_order_mark(text);
        // First, because another version need not have the keys of this one.
        self.check(serde_json::from_str(text).with_context(|| format!("it is not {expected}"))?)?;
        Ok(serde_json::from_str(text)?)
    }

    /// Whether `text` has the two keys; an error if they are not this format's.
    pub fn stamps(&self, text: &str) -> Result<bool> {
        serde_json::from_str(text).map_or(Ok(false), |stamp| self.check(stamp).map(|()| true))
    }

    fn check(&self, Stamp { format, version }: Stamp) -> Result<()> {
        let Format { name, version: known } = *self;
        ensure!(
            format == name && version == known,
            "it is {format} version {version}, and this release reads {name} version {known}"
        );
        Ok(())
    }
}

/// For users' text in an error.
pub fn on_one_line(text: &str) -> String {
    text.replace('\r', "\\r").replace('\n', "\\n")
}

/// Editors on Windows add one.
pub fn without_byte_order_mark(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}
