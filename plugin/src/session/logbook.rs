//! Where one policy's log of one module goes, and which log it replays.

use super::Session;
use anyhow::Result;
use auspex_llvm::{Module, Value};
use auspex_policy::files::digest;
use auspex_policy::log::{Log, Place};
use auspex_policy::regalloc;
use auspex_policy::replay::Replay;
use auspex_policy::schema::Schema;
use serde::{Serialize, de::DeserializeOwned};
use std::path::PathBuf;

pub struct Logbook {
    schema: &'static Schema,
    module: String,
    phase: String,
    file_name: String,
    folder: Option<PathBuf>,
}

impl Logbook {
    pub fn new(
        session: &Session,
        schema: &'static Schema,
        module: Module,
        phase: &str,
    ) -> Result<Logbook> {
        let settings = session.settings();
        let has_file = settings.log.is_some() || settings.replay.is_some();
        Ok(Logbook {
            schema,
            module: module.name().into_owned(),
            phase: phase.to_owned(),
            file_name: if has_file { file_name(schema, module, phase)? } else { String::new() },
            folder: settings.log.clone(),
        })
    }

    pub fn is_kept(&self) -> bool {
        self.folder.is_some()
    }

    pub fn file(&self) -> Option<PathBuf> {
        self.folder.as_ref().map(|folder| folder.join(&self.file_name))
    }

    /// Whether a folder of logs is replayed that has none for this policy and module.
    pub fn is_missing_from_replay(&self, session: &Session) -> bool {
        let replay = session.settings().replay.as_ref();
        replay.is_some_and(|path| path.is_dir() && !path.join(&self.file_name).exists())
    }

    /// In a folder of logs, each module replays the one that it would have written.
    pub(super) fn replay(&self, session: &Session) -> Result<Replay> {
        let read = |path: &PathBuf| match path.is_dir() {
            true if self.schema.policy == regalloc::SCHEMA.policy
                && self.is_missing_from_replay(session) =>
            {
                // The logged compile had stock's allocator.
                Ok(Replay::declining(self.schema))
            }
            // A trial may reach this step with a module that the logged compile never had.
            true if session.is_trial() && !path.join(&self.file_name).exists() => {
                Ok(Replay::default())
            }
            true => Replay::read_log(&path.join(&self.file_name), self.schema),
            false => Replay::read(path),
        };
        session.settings().replay.as_ref().map_or(Ok(Replay::default()), read)
    }

    pub fn write<Line: Serialize + DeserializeOwned>(&self, lines: Vec<Line>) -> Result<()> {
        let Some(file) = self.file() else { return Ok(()) };
        log::debug!("writing {} lines to '{}'", lines.len(), file.display());
        Log::new(self.schema, &self.module, &self.phase, lines).write(&file)
    }
}

/// Of an instruction or a function.
pub fn place_of(value: Value) -> Option<Place> {
    value.place().map(|(file, line, column)| Place { file, line, column })
}

/// The same for a repeated compile, but not for a namesake in another folder, the same file
/// under other flags, or a later stage of LTO.
fn file_name(schema: &Schema, module: Module, phase: &str) -> Result<String> {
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
    Ok(format!("{stem}-{}.{}.jsonl", &digest(&identity)[..16], schema.policy))
}
