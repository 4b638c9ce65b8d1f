//! Runs the real linker, with the plugin loaded and told what to do.

use super::arguments::Arguments;
use super::scripts;
use anyhow::{Context, Result, ensure};
use auspex_corpus::{llvm_tool, process};
use auspex_policy::files::digest;
use auspex_policy::frozen::FROZEN_PLUGIN;
use auspex_policy::link::{Orders, Plan, VARIABLE};
use rustix::io::{FdFlags, fcntl_setfd};
use std::convert::Infallible;
use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::os::fd::AsRawFd;
use std::os::unix::process::{CommandExt, parent_id};
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Clone, Copy, PartialEq)]
pub enum Flavour {
    Elf,
    Wasm,
}

pub struct Lld {
    pub flavour: Flavour,
    pub plugin: PathBuf,
    pub arguments: Arguments,
    /// As they came, with their response files unread.
    given: Vec<OsString>,
    program: PathBuf,
    pub section_patterns: Option<Vec<String>>,
    pub finisher: Option<Finisher>,
    /// For `wasm-ld`, which has no option to load a plugin.
    preloaded: Option<PathBuf>,
}

/// Another linker, which makes the image of the object that lld's LTO gives.
pub struct Finisher {
    pub program: PathBuf,
    pub arguments: Arguments,
}

impl Finisher {
    /// That object's name, which is in no user's script.
    pub const OBJECT_FILE: &str = "auspex-lto.o";
    /// Stands for that object among the arguments.
    pub const OBJECT: &str = "\0object";

    /// Has lld write `object`, and no image.
    pub fn stop_at<'a>(object: &Path, lld: &'a mut Command) -> &'a mut Command {
        lld.arg("--thinlto-index-only")
            .arg(OsString::from_iter(["--lto-obj-path=".as_ref(), object.as_os_str()]));
        lld.arg("-o").arg(object.with_extension("unused"))
    }

    pub fn command<'a>(&self, object: &Path, words: impl Iterator<Item = &'a str>) -> Command {
        let mut command = Command::new(&self.program);
        command
            .args(words.map(|word| if word == Finisher::OBJECT { object } else { word.as_ref() }));
        command
    }
}

impl Flavour {
    pub const fn name(self) -> &'static str {
        match self {
            Flavour::Elf => "ld.lld",
            Flavour::Wasm => "wasm-ld",
        }
    }
}

impl Lld {
    pub fn new(flavour: Flavour, plugin: PathBuf, given: Vec<OsString>) -> Result<Lld> {
        // A clang that is not on the path would have found the lld beside it.
        let beside_caller = |missing| {
            let caller = std::fs::read_link(format!("/proc/{}/exe", parent_id())).ok();
            caller
                .map(|it| it.with_file_name(flavour.name()))
                .filter(|it| it.exists())
                .ok_or(missing)
        };
        let program = llvm_tool(flavour.name()).or_else(beside_caller)?;
        let mut arguments = Arguments::read(&given)?;
        let mut preloaded = None;
        if flavour == Flavour::Wasm {
            arguments.drop_plugins();
            // By descriptor, since `LD_PRELOAD` splits a path at its spaces and colons.
            let file = File::open(&plugin)
                .with_context(|| format!("cannot read '{}'", plugin.display()))?;
            preloaded = Some(bequeath(file)?);
        }
        let section_patterns = scripts::section_patterns(&arguments);
        Ok(Lld {
            flavour,
            plugin,
            arguments,
            given,
            program,
            section_patterns,
            finisher: None,
            preloaded,
        })
    }

    /// Without the user's arguments.
    pub fn command(&self, orders: Orders) -> Result<Command> {
        let has_one_partition = self.arguments.has_one_partition();
        let orders =
            Orders { has_one_partition, section_patterns: self.section_patterns.clone(), ..orders };
        let mut command = Command::new(&self.program);
        command.env(VARIABLE, serde_json::to_string(&orders)?);
        if let Some(plugin) = &self.preloaded {
            let others = std::env::var_os("LD_PRELOAD").unwrap_or_default();
            let list = [plugin.into(), others].join(" ".as_ref());
            command.env("LD_PRELOAD", list);
        } else if !self.arguments.loads(FROZEN_PLUGIN) {
            command.arg("--load-pass-plugin").arg(&self.plugin);
        }
        Ok(command)
    }

    /// Becomes the link that the user asked for.
    pub fn link(&self, plan: Option<&Plan>) -> Result<Infallible> {
        let mut command = self.real_command(plan)?;
        process::announce(&command);
        Err(command.exec()).with_context(|| format!("cannot run '{}'", self.program.display()))
    }

    /// With the user's arguments.
    pub fn real_command(&self, plan: Option<&Plan>) -> Result<Command> {
        let text = plan.map(Plan::to_text).transpose()?;
        let plan = text.as_deref().map(unnamed_file).transpose()?;
        let mut command = self.command(Orders { plan, ..Orders::default() })?;
        // A ThinLTO cache knows of no plugin, and of no plan.
        let told = serde_json::to_vec(&(text, &self.section_patterns))?;
        let key = digest(&[self.plugin.as_os_str().as_encoded_bytes(), &told]);
        if self.flavour == Flavour::Elf {
            command.args(&self.given).arg(format!("-mllvm=-cfg-dot-filename-prefix={key}"));
        } else {
            command.arg(response(&unnamed_file(&quoted(self.arguments.words())?)?));
            let own_cache = |cache| format!("--thinlto-cache-dir={cache}/auspex-{}", &key[..16]);
            command.args(self.arguments.cache().map(own_cache));
        }
        Ok(command)
    }
}

pub fn response(file: &Path) -> OsString {
    OsString::from_iter(["@".as_ref(), file.as_os_str()])
}

/// As LLVM reads a response file.
pub fn quoted<'a>(words: impl Iterator<Item = &'a str>) -> Result<String> {
    let line = |word: &str| {
        ensure!(!word.contains(char::REPLACEMENT_CHARACTER), "the argument '{word}' is not UTF-8");
        Ok(format!("\"{}\"\n", word.replace('\\', "\\\\").replace('"', "\\\"")))
    };
    words.map(line).collect()
}

/// It lasts for as long as the linker runs, which leaves nobody to remove a named one.
fn unnamed_file(text: &str) -> Result<PathBuf> {
    let mut file = tempfile::tempfile().context("cannot create a temporary file")?;
    file.write_all(text.as_bytes())?;
    bequeath(file)
}

/// The path under which a program that this process starts or becomes finds `file`.
fn bequeath(file: File) -> Result<PathBuf> {
    fcntl_setfd(&file, FdFlags::empty())?;
    Ok(format!("/proc/self/fd/{}", Box::leak(Box::new(file)).as_raw_fd()).into())
}
