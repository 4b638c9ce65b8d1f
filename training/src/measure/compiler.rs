//! One run of clang, with the plugin set up in one way.

use super::Setup;
use anyhow::{Context, Result};
use auspex_corpus::{process, without_side_outputs};
use auspex_policy::files::digest;
use auspex_policy::log::{Action, Decision, Log};
use auspex_policy::{inline, schema::Schema};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

#[derive(Clone)]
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

#[derive(Serialize, Deserialize)]
pub struct Compiled {
    #[serde(with = "serde_bytes")]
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

impl Compiler {
    pub fn at(clang: PathBuf, plugin: PathBuf, timeout: Duration) -> Result<Compiler> {
        let code = std::fs::read(&plugin)
            .with_context(|| format!("cannot read the plugin '{}'", plugin.display()))?;
        let answer = process::output(Command::new(&clang).arg("--version"))
            .with_context(|| format!("cannot run '{}'", clang.display()))?;
        let version =
            String::from_utf8_lossy(&answer.stdout).lines().next().unwrap_or_default().to_owned();
        let identity = digest(&[version.as_bytes(), &code]);
        log::info!("compiles with {} ({version}) and {}", clang.display(), plugin.display());
        Ok(Compiler { clang, is_clang_chosen: true, plugin, timeout, version, identity, ray: None })
    }

    pub fn clang(&self) -> Command {
        Command::new(&self.clang)
    }

    /// A source, `.ll` or `.bc` file of the user's, at `-Oz`.
    pub fn compile_file(&self, file: &Path, flags: &[String], setup: &Setup) -> Result<Compiled> {
        let mut command = self.clang();
        command.args(["-Oz", "-c"]).args(without_side_outputs(flags, ".".as_ref())?);
        command.arg(std::path::absolute(file)?);
        self.compile(command, setup).with_context(|| format!("cannot compile '{}'", file.display()))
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
