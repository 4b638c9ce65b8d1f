//! What `auspex bisect` and the plugin tell each other. The command gives orders, which say where
//! the plugin may depart from stock, and the plugin records each place where it did.

use crate::log::{Place, numbered_lines};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

/// Names the file of orders. It is no setting, so that a frozen plugin reads it too.
pub const VARIABLE: &str = "AUSPEX_BISECT";
const VERSION: u32 = 1;
const RECORD: &str = "record.jsonl";

/// In the order of the pipeline, so a step's decisions depend only on those of the steps before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Step {
    Openmp,
    Early,
    Inline,
    InlineAtLink,
    Speed,
    /// Every policy that makes offers after the optimiser.
    Merge,
    Tune,
}

/// The decisions of one step, narrowed by none, some or all of: a source file's name, a function
/// and a choice in it. It holds no folder and no counter, which may differ from build to build.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Group {
    pub step: Step,
    pub names: Vec<String>,
}

/// A setting that keeps the plugin from taking a decision.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Remedy {
    Exclude(Vec<String>),
    Disable(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Orders {
    version: u32,
    pub allowed: Vec<Group>,
    /// These act as if the user had set them, which a frozen plugin would ignore.
    pub remedies: Vec<Remedy>,
    /// The folder for this build's record.
    pub folder: Option<PathBuf>,
    /// The source files whose bitcode is kept there.
    pub keep: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    Compile,
    ThinLink,
    FullLink,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Pipeline {
    pub stage: Stage,
    pub speed_level: u32,
    pub size_level: u32,
}

/// One run of a pipeline over one module.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unit {
    pub file: String,
    pub pipeline: Pipeline,
    pub kept: Option<Kept>,
}

/// All that it takes to repeat a unit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Kept {
    /// The name of a file in the record's folder.
    pub bitcode: String,
    pub command: Vec<String>,
    pub directory: PathBuf,
    pub plugin: PathBuf,
    pub is_position_independent: bool,
    pub settings: BTreeMap<String, String>,
}

/// A departure from stock.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Decision {
    pub group: Group,
    pub policy: String,
    /// With symbols in single quotes.
    pub text: String,
    pub place: Option<Place>,
    pub remedy: Remedy,
    /// The line of a replay file that takes it at any effort.
    pub replay: Option<serde_json::Value>,
    /// That of its unit, if it is kept.
    pub bitcode: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Event {
    Unit(Unit),
    Decision(Decision),
}

#[derive(Clone, Debug, Default)]
pub struct Record {
    pub units: Vec<Unit>,
    pub decisions: Vec<Decision>,
}

impl Group {
    /// The names of a single decision.
    pub const DEPTH: usize = 3;

    pub fn everything() -> Vec<Group> {
        use Step::*;
        let steps = [Openmp, Early, Inline, InlineAtLink, Merge, Tune];
        steps.map(|step| Group { step, names: Vec::new() }).into()
    }

    /// The wider group that has only its first names.
    pub fn cut_to(&self, depth: usize) -> Group {
        Group { step: self.step, names: self.names.iter().take(depth).cloned().collect() }
    }

    pub fn holds(&self, other: &Group) -> bool {
        self.step == other.step && other.names.starts_with(&self.names)
    }
}

impl Orders {
    pub fn allowing(allowed: Vec<Group>) -> Orders {
        Orders { version: VERSION, allowed, remedies: Vec::new(), folder: None, keep: Vec::new() }
    }

    pub fn read(path: &Path) -> Result<Orders> {
        let read = || -> Result<Orders> {
            let json: serde_json::Value = serde_json::from_slice(&std::fs::read(path)?)?;
            let version = &json["version"];
            ensure!(
                *version == VERSION,
                "they are version {version}, and this plugin reads {VERSION}; \
                 use the auspex command that came with it"
            );
            Ok(serde_json::from_value(json)?)
        };
        read().with_context(|| format!("cannot read the orders '{}' of {VARIABLE}", path.display()))
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        crate::files::write_whole(path, &serde_json::to_vec(self)?)
    }
}

impl Record {
    /// One write, so that the lines of parallel compiles stay whole and outlive a crash.
    pub fn append(folder: &Path, event: &Event) -> Result<()> {
        let path = folder.join(RECORD);
        let line = serde_json::to_string(event)? + "\n";
        let file = File::options().create(true).append(true).open(&path);
        let written = file.and_then(|mut file| file.write_all(line.as_bytes()));
        written.with_context(|| format!("cannot write '{}'", path.display()))
    }

    pub fn read(folder: &Path) -> Result<Record> {
        let path = folder.join(RECORD);
        let read = || -> Result<Record> {
            let mut record = Record::default();
            if !path.exists() {
                return Ok(record);
            }
            for (number, line) in numbered_lines(&std::fs::read_to_string(&path)?) {
                match serde_json::from_str(line).with_context(|| format!("line {number}"))? {
                    Event::Unit(unit) => record.units.push(unit),
                    Event::Decision(decision) => record.decisions.push(decision),
                }
            }
            Ok(record)
        };
        read().with_context(|| format!("cannot read '{}'", path.display()))
    }
}

/// Without what passes and linkers add to make a name unique, as in `walk.llvm.8215` or `walk.3`.
pub fn stable_name(mut symbol: &str) -> &str {
    let is_added = |end: &str| end == "llvm" || end.bytes().all(|byte| byte.is_ascii_digit());
    while let Some((stem, _)) = symbol.rsplit_once('.').filter(|&(_, end)| is_added(end)) {
        symbol = stem;
    }
    symbol
}
