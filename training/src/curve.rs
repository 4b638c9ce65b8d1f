//! The learning curve that `auspex train` writes beside a model's card.

use anyhow::{Context, Result, ensure};
use auspex_policy::Policy;
use auspex_policy::files::write_whole;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

pub const SUFFIX: &str = ".training.json";
const FORMAT: &str = "auspex-training";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Curve {
    format: String,
    version: u32,
    pub policy: String,
    pub command: String,
    /// The first judges the starting model. Empty if nothing was trained.
    pub rounds: Vec<Round>,
    /// The round whose model was written.
    pub kept: usize,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Round {
    pub compiles: usize,
    pub saved_percent: f64,
}

impl Curve {
    pub fn new(policy: &str, command: String, rounds: &[Round], kept: usize) -> Curve {
        let (format, policy, rounds) = (FORMAT.into(), policy.into(), rounds.to_vec());
        Curve { format, version: VERSION, policy, command, rounds, kept }
    }

    pub fn write(&self, file: &Path) -> Result<()> {
        let text = serde_json::to_string_pretty(self)? + "\n";
        write_whole(file, text.as_bytes())
    }

    fn parse(text: &str) -> Result<Curve> {
        let json: serde_json::Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))?;
        // First, because a later version need not have the fields of this one.
        ensure!(json["format"] == FORMAT, "it is not a record of training");
        let version = &json["version"];
        ensure!(*version == VERSION, "it has version {version}, and this release reads {VERSION}");
        let curve: Curve = serde_json::from_value(json)?;
        ensure!(curve.kept < curve.rounds.len().max(1), "it lacks the round that it kept");
        Ok(curve)
    }
}

fn file_in(folder: &Path, policy: &str) -> PathBuf {
    folder.join(format!("{policy}{SUFFIX}"))
}

pub fn in_folder(folder: &Path) -> Result<Vec<Curve>> {
    let read = |file: &Path| Curve::parse(&std::fs::read_to_string(file)?);
    let named =
        |file: &Path| read(file).with_context(|| format!("cannot read '{}'", file.display()));
    let files = Policy::for_size().map(|policy| file_in(folder, policy.name));
    files.filter(|file| file.exists()).map(|file| named(&file)).collect()
}
