//! One run of clang, with the plugin set up in one way.

use anyhow::{Context, Result};
use auspex_corpus::{llvm_tool, process};
use auspex_policy::files::digest;
use auspex_policy::inline::SCHEMA;
use auspex_policy::log::{Decision, Log};
use auspex_policy::replay::Given;
use auspex_policy::settings;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

#[derive(clap::Args)]
pub struct CompilerOptions {
    /// The plugin to load [default: the one installed with this command]
    #[arg(long, value_name = "FILE")]
    plugin: Option<PathBuf>,
    /// The clang to run [default: the one for the plugin's LLVM]
    #[arg(long, value_name = "FILE")]
    clang: Option<PathBuf>,
    /// Skip a module whose compile takes longer than this
    #[arg(long, value_name = "SECONDS", default_value_t = 300, value_parser = clap::value_parser!(u64).range(1..))]
    timeout: u64,
}

pub struct Compiler {
    clang: PathBuf,
    pub plugin: PathBuf,
    pub timeout: Duration,
    pub version: String,
    /// Changes whenever the compiler or the plugin does.
    pub identity: String,
}

/// How a module is compiled. The default is the stock compiler, without the plugin.
#[derive(Clone, Default)]
pub struct Setup {
    pub model: Option<Arc<[u8]>>,
    pub settings: Vec<(&'static str, String)>,
    pub replay: Vec<Given>,
    pub flags: Vec<String>,
    pub log: bool,
}

pub struct Compiled {
    pub object: Vec<u8>,
    pub decisions: Vec<Decision>,
}

impl Setup {
    pub fn with_model(model: Arc<[u8]>) -> Setup {
        Setup { model: Some(model), ..Setup::default() }
    }

    pub fn logged(self) -> Setup {
        Setup { log: true, ..self }
    }

    pub fn setting(mut self, variable: &'static str, value: impl ToString) -> Setup {
        self.settings.push((variable, value.to_string()));
        self
    }

    pub fn flags(mut self, flags: &[&str]) -> Setup {
        self.flags.extend(flags.iter().map(|&flag| flag.to_owned()));
        self
    }

    pub fn loads_plugin(&self) -> bool {
        self.model.is_some() || !self.settings.is_empty()
    }

    pub fn identity(&self) -> String {
        let rest =
            serde_json::json!([self.settings, self.replay, self.flags, self.log]).to_string();
        digest(&[self.model.as_deref().unwrap_or_default(), rest.as_bytes()])
    }

    /// Gives `command` these settings and no others, with their files in `scratch`.
    pub fn configure(&self, command: &mut Command, scratch: &Path) -> Result<()> {
        for variable in settings::variables() {
            command.env_remove(variable);
        }
        command.envs(self.settings.iter().cloned());
        if let Some(model) = &self.model {
            std::fs::write(scratch.join(SCHEMA.model_file_name()), model)?;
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
    pub fn new(options: &CompilerOptions) -> Result<Compiler> {
        let clang = options.clang.clone().map_or_else(|| llvm_tool("clang"), Ok)?;
        let plugin =
            std::path::absolute(options.plugin.clone().map_or_else(installed_plugin, Ok)?)?;
        let code = std::fs::read(&plugin)
            .with_context(|| format!("cannot read the plugin '{}'", plugin.display()))?;
        let answer = Command::new(&clang)
            .arg("--version")
            .output()
            .with_context(|| format!("cannot run '{}'", clang.display()))?;
        let version =
            String::from_utf8_lossy(&answer.stdout).lines().next().unwrap_or_default().to_owned();
        let identity = digest(&[version.as_bytes(), &code]);
        Ok(Compiler {
            clang,
            plugin,
            timeout: Duration::from_secs(options.timeout),
            version,
            identity,
        })
    }

    pub fn clang(&self) -> Command {
        Command::new(&self.clang)
    }

    /// Runs a clang `command` that has its flags and its input, but no output yet.
    pub fn compile(&self, mut command: Command, setup: &Setup) -> Result<Compiled> {
        let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
        let object = scratch.path().join("module.o");
        command.args(&setup.flags).arg("-o").arg(&object);
        if setup.loads_plugin() {
            command.arg(OsString::from_iter(["-fpass-plugin=".as_ref(), self.plugin.as_os_str()]));
        }
        setup.configure(&mut command, scratch.path())?;
        process::run(&mut command, self.timeout)?;
        let decisions =
            if setup.log { logged_decisions(&scratch.path().join("log"))? } else { Vec::new() };
        Ok(Compiled { object: std::fs::read(object).context("clang wrote no object")?, decisions })
    }
}

/// Beside this command in a build folder, or in `../lib` once installed.
fn installed_plugin() -> Result<PathBuf> {
    let command = std::env::current_exe()?;
    let places = ["libauspex.so", "../lib/libauspex.so"].map(|place| command.with_file_name(place));
    let missing =
        || format!("found no libauspex.so beside '{}'; name it with --plugin", command.display());
    places.into_iter().find(|place| place.exists()).with_context(missing)
}

/// There is no log at `-O0`, and a second one where profiling adds an early inliner.
fn logged_decisions(folder: &Path) -> Result<Vec<Decision>> {
    let mut logs: Vec<Log> = folder
        .read_dir()?
        .map(|entry| Ok(entry?.path()))
        .filter(|path: &Result<PathBuf>| {
            !path.as_ref().is_ok_and(|path| path.to_string_lossy().ends_with(".merge.jsonl"))
        })
        .map(|path| Log::read(&path?, &SCHEMA))
        .collect::<Result<_>>()?;
    logs.retain(|log| !log.header.phase.contains("early"));
    Ok(logs.pop().map(|log| log.decisions).unwrap_or_default())
}
