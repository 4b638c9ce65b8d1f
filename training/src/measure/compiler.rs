//! One run of clang, with the plugin set up in one way.

use anyhow::{Context, Result};
use auspex_corpus::process;
use auspex_policy::files::digest;
use auspex_policy::log::{Action, Decision, Log};
use auspex_policy::replay::Given;
use auspex_policy::settings;
use auspex_policy::{inline, schema::Schema};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

pub struct Compiler {
    clang: PathBuf,
    /// The user named it.
    pub is_clang_chosen: bool,
    pub plugin: PathBuf,
    pub timeout: Duration,
    pub version: String,
    /// Changes whenever the compiler or the plugin does.
    pub identity: String,
    /// The address of the cluster that a lab should compile on.
    pub ray: Option<String>,
}

/// How a module is compiled. The default is the stock compiler, without the plugin.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Setup {
    pub loads_plugin: bool,
    /// By file name. Any other policy has its embedded model.
    #[serde(with = "super::blob::values")]
    pub models: BTreeMap<String, Arc<[u8]>>,
    pub settings: Vec<(String, String)>,
    pub replay: Vec<Given>,
    pub flags: Vec<String>,
    pub log: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Compiled {
    #[serde(with = "super::blob")]
    pub object: Vec<u8>,
    /// The text of each log, by file name.
    logs: BTreeMap<String, String>,
}

impl Compiled {
    fn logs<Line: Serialize + DeserializeOwned>(&self, schema: &Schema) -> Result<Vec<Log<Line>>> {
        let suffix = format!(".{}.jsonl", schema.policy);
        let logs = self.logs.iter().filter(|(name, _)| name.ends_with(&suffix));
        logs.map(|(_, text)| Log::parse(text, schema)).collect()
    }

    /// There is no log at `-O0`, and a second one where profiling adds an early inliner.
    pub fn decisions(&self) -> Result<Vec<Decision>> {
        let main =
            self.logs(&inline::SCHEMA)?.into_iter().find(|log| !log.header.phase.contains("early"));
        Ok(main.map(|log| log.decisions).unwrap_or_default())
    }

    /// Those taken after the last inlining.
    pub fn actions(&self, schema: &Schema) -> Result<Vec<Action>> {
        let last = self.logs(schema)?.into_iter().find(|log| log.header.phase == "last");
        Ok(last.map(|log| log.decisions).unwrap_or_default())
    }
}

impl Setup {
    pub fn plugin() -> Setup {
        Setup { loads_plugin: true, ..Setup::default() }
    }

    pub fn model(mut self, schema: &Schema, model: Arc<[u8]>) -> Setup {
        self.models.insert(schema.model_file_name(), model);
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
                .map(|model| &**model)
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

impl Compiler {
    pub fn at(clang: PathBuf, plugin: PathBuf, timeout: Duration) -> Result<Compiler> {
        let code = std::fs::read(&plugin)
            .with_context(|| format!("cannot read the plugin '{}'", plugin.display()))?;
        let answer = Command::new(&clang)
            .arg("--version")
            .output()
            .with_context(|| format!("cannot run '{}'", clang.display()))?;
        let version =
            String::from_utf8_lossy(&answer.stdout).lines().next().unwrap_or_default().to_owned();
        let identity = digest(&[version.as_bytes(), &code]);
        Ok(Compiler { clang, is_clang_chosen: true, plugin, timeout, version, identity, ray: None })
    }

    pub fn clang(&self) -> Command {
        Command::new(&self.clang)
    }

    /// Runs a clang `command` that has its flags and its input, but no output yet.
    pub fn compile(&self, mut command: Command, setup: &Setup) -> Result<Compiled> {
        let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
        let object = scratch.path().join("module.o");
        command.args(&setup.flags).arg("-o").arg(&object);
        if setup.loads_plugin {
            command.arg(OsString::from_iter(["-fpass-plugin=".as_ref(), self.plugin.as_os_str()]));
        }
        let mut command = auspex_corpus::thinlto::back_end(command)?;
        setup.configure(&mut command, scratch.path())?;
        process::run(&mut command, self.timeout)?;
        let mut logs = BTreeMap::new();
        for entry in scratch.path().join("log").read_dir().into_iter().flatten() {
            let entry = entry?;
            logs.insert(
                entry.file_name().to_string_lossy().into_owned(),
                std::fs::read_to_string(entry.path())?,
            );
        }
        Ok(Compiled { object: std::fs::read(object).context("clang wrote no object")?, logs })
    }
}
