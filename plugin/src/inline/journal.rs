//! Names the sites of one module, keeps its log, and finds the log to replay.

use super::Site;
use super::call_graph::FunctionId;
use crate::llvm::Module;
use anyhow::Result;
use auspex_policy::decider::Choice;
use auspex_policy::files::digest;
use auspex_policy::inline::SCHEMA;
use auspex_policy::log::{Decision, Log};
use auspex_policy::replay::{Replay, SiteName};
use auspex_policy::settings::Settings;
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::path::PathBuf;

pub struct Journal {
    module: String,
    phase: String,
    file_name: String,
    folder: Option<PathBuf>,
    ordinals: FxHashMap<(FunctionId, FunctionId), u32>,
    decisions: Vec<Decision>,
}

pub struct Name<'ir> {
    caller: Cow<'ir, str>,
    callee: Cow<'ir, str>,
    ordinal: u32,
}

impl Name<'_> {
    pub fn borrow(&self) -> SiteName<'_> {
        SiteName { caller: &self.caller, callee: &self.callee, ordinal: self.ordinal }
    }
}

impl Journal {
    pub fn new(module: Module, settings: &Settings, phase: &str) -> Result<Journal> {
        let has_file = settings.log.is_some() || settings.replay.is_some();
        Ok(Journal {
            module: module.name().into_owned(),
            phase: phase.to_owned(),
            file_name: if has_file { file_name(module, phase)? } else { String::new() },
            folder: settings.log.clone(),
            ordinals: FxHashMap::default(),
            decisions: Vec::new(),
        })
    }

    /// In a folder of logs, each module replays the one that it would have written.
    pub fn replay(&self, settings: &Settings) -> Result<Option<Replay>> {
        let file =
            |path: &PathBuf| if path.is_dir() { path.join(&self.file_name) } else { path.clone() };
        settings.replay.as_ref().map(|path| Replay::read(&file(path))).transpose()
    }

    pub fn name<'ir>(&mut self, site: &Site<'ir>) -> Name<'ir> {
        let seen = self.ordinals.entry((site.caller_id, site.callee_id)).or_default();
        *seen += 1;
        let [caller, callee] =
            [site.caller, site.callee].map(|function| String::from_utf8_lossy(function.name()));
        Name { caller, callee, ordinal: *seen - 1 }
    }

    pub fn add(&mut self, name: Name, stock: bool, choice: Choice, features: Option<Vec<i32>>) {
        if self.folder.is_some() {
            self.decisions.push(Decision {
                caller: name.caller.into_owned(),
                callee: name.callee.into_owned(),
                ordinal: name.ordinal,
                stock,
                decision: choice.decision,
                by: choice.by.to_owned(),
                score: choice.score,
                features,
            });
        }
    }

    pub fn write(&mut self) -> Result<()> {
        let Some(folder) = &self.folder else { return Ok(()) };
        let decisions = std::mem::take(&mut self.decisions);
        Log::new(&SCHEMA, &self.module, &self.phase, decisions).write(&folder.join(&self.file_name))
    }
}

/// The same for a repeated compile, but not for a namesake in another folder, the same file
/// under other flags, or a later stage of LTO.
fn file_name(module: Module, phase: &str) -> Result<String> {
    let (name, folder) = (module.name(), std::env::current_dir()?);
    let (triple, content) = (module.triple(), module.structural_hash().to_le_bytes());
    let mut identity = vec![
        folder.as_os_str().as_encoded_bytes(),
        name.as_bytes(),
        phase.as_bytes(),
        triple.as_bytes(),
        &content,
    ];
    identity.extend(module.definitions().map(|function| function.name()));

    let plain = |letter: char| {
        if letter.is_ascii_alphanumeric() || "._-".contains(letter) { letter } else { '_' }
    };
    let stem: String = name
        .rsplit('/')
        .next()
        .unwrap_or_default()
        .trim_start_matches(['.', '-'])
        .chars()
        .take(100)
        .map(plain)
        .collect();
    Ok(format!("{stem}-{}.{}.jsonl", &digest(&identity)[..16], SCHEMA.policy))
}
