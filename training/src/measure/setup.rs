//! The plugin's settings and models for one compile or link.

use anyhow::Result;
use auspex_policy::files::digest;
use auspex_policy::replay::Given;
use auspex_policy::schema::Schema;
use auspex_policy::settings;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

/// How a module is compiled. The default is the stock compiler, without the plugin.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Setup {
    pub loads_plugin: bool,
    /// By file name. Any other policy has its embedded model.
    pub models: BTreeMap<String, ByteBuf>,
    pub settings: Vec<(String, String)>,
    pub replay: Vec<Given>,
    pub flags: Vec<String>,
    pub log: bool,
}

impl Setup {
    pub fn plugin() -> Setup {
        Setup { loads_plugin: true, ..Setup::default() }
    }

    /// For learning what saves bytes, which tolls on time would blur.
    pub fn for_bytes() -> Setup {
        Setup::plugin().setting("AUSPEX_GOAL", "smallest")
    }

    pub fn model(mut self, schema: &Schema, model: Arc<[u8]>) -> Setup {
        self.models.insert(schema.model_file_name(), model.to_vec().into());
        self
    }

    pub fn logged(self) -> Setup {
        Setup { log: true, ..self }
    }

    pub fn setting(mut self, variable: &str, value: impl ToString) -> Setup {
        self.settings.push((variable.to_owned(), value.to_string()));
        self
    }

    pub fn flags(mut self, flags: &[&str]) -> Setup {
        self.flags.extend(flags.iter().map(|&flag| flag.to_owned()));
        self
    }

    pub fn identity(&self) -> String {
        let rest = serde_json::json!([
            self.loads_plugin,
            self.settings,
            self.replay,
            self.flags,
            self.log
        ])
        .to_string();
        digest(
            &self
                .models
                .values()
                .map(|model| model.as_slice())
                .chain([rest.as_bytes()])
                .collect::<Vec<_>>(),
        )
    }

    /// Gives `command` these settings and no others, with their files in `scratch`.
    pub fn configure(&self, command: &mut Command, scratch: &Path) -> Result<()> {
        for variable in settings::variables() {
            command.env_remove(variable);
        }
        command.envs(self.settings.iter().cloned());
        for (file, model) in &self.models {
            std::fs::write(scratch.join(file), model)?;
            command.env("AUSPEX_MODELS", scratch);
        }
        if !self.replay.is_empty() {
            let lines: Vec<String> =
                self.replay.iter().map(serde_json::to_string).collect::<Result<_, _>>()?;
            std::fs::write(scratch.join("replay.jsonl"), lines.join("\n"))?;
            command.env("AUSPEX_REPLAY", scratch.join("replay.jsonl"));
        }
        if self.log {
            std::fs::create_dir(scratch.join("log"))?;
            command.env("AUSPEX_LOG", scratch.join("log"));
        }
        Ok(())
    }
}
