//! A folder that rebuilds each guilty module with and without the decisions, on any machine that
//! has LLVM: the modules' bitcode and flags, the plugin, its settings, and `build.sh`.

use super::Options;
use super::finding::Finding;
use super::trial::Trial;
use anyhow::{Context, Result, ensure};
use auspex_corpus::{LLVM_VERSION, back_end_flags, llvm_tool, process};
use auspex_policy::bisect::{Decision, Kept, Orders, Pipeline, Record, Stage, Unit};
use auspex_policy::files::{create_folder, write_whole};
use auspex_policy::settings;
use auspex_training::table::plain;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The settings that sway a single decision. Those that pick among decisions, as an effort does,
/// are replaced by a replay.
const VALUES: [&str; 6] =
    ["policies", "disable", "exclude", "decider", "reassociate", "max-frame-growth"];
const FILES: [&str; 2] = ["machine", "profile"];
const LTO_FLAGS: [&str; 3] = ["-flto", "-fsplit-lto-unit", "-funified-lto"];

/// Held in memory, because the user's next build may delete what it is made from.
pub struct Reproducer {
    files: BTreeMap<PathBuf, Vec<u8>>,
    modules: Vec<String>,
}

/// Found now, not after the builds.
pub fn free_folder(given: Option<&Path>) -> Result<PathBuf> {
    let is_free = |folder: &Path| {
        folder.symlink_metadata().is_err()
            || folder.read_dir().is_ok_and(|mut it| it.next().is_none())
    };
    let Some(folder) = given else {
        let later = (2..).map(|number| format!("auspex-reproducer-{number}"));
        let mut names =
            std::iter::once("auspex-reproducer".to_owned()).chain(later).map(PathBuf::from);
        return Ok(names.find(|name| is_free(name)).expect("the names have no end"));
    };
    ensure!(is_free(folder), "'{}' exists and is not an empty folder", folder.display());
    Ok(folder.into())
}

fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).with_context(|| format!("cannot read '{}'", path.display()))
}

impl Reproducer {
    pub fn gather(record: Record, trial: &Trial) -> Result<Reproducer> {
        let mut reproducer = Reproducer { files: BTreeMap::new(), modules: Vec::new() };
        let (mut seen, mut versions) = (BTreeSet::new(), BTreeSet::new());
        for Unit { file, pipeline, kept } in &record.units {
            let Some(kept) = kept.as_ref().filter(|kept| seen.insert(&kept.bitcode)) else {
                continue;
            };
            let is_own = |decision: &&Decision| decision.bitcode.as_ref() == Some(&kept.bitcode);
            let decisions: Vec<&Decision> = record.decisions.iter().filter(is_own).collect();
            if !decisions.is_empty() {
                let folder = reproducer.add_module(file, &decisions)?;
                reproducer.add(folder.join("input.bc"), read(&trial.folder.join(&kept.bitcode))?);
                reproducer.add_flags(&folder, kept, *pipeline)?;
                reproducer.add("libauspex.so", read(&kept.plugin)?);
                versions.insert(first_line(Command::new(&kept.command[0]).arg("--version")));
            }
        }
        let own = format!("auspex {} for LLVM {LLVM_VERSION}", env!("CARGO_PKG_VERSION"));
        let lines =
            [own, first_line(Command::new("uname").arg("-srm"))].into_iter().chain(versions);
        reproducer.add("versions.txt", String::from_iter(lines.map(|line| line + "\n")));
        reproducer.add("failure.txt", trial.output());
        reproducer.add("good.json", serde_json::to_vec(&Orders::allowing(Vec::new()))?);
        Ok(reproducer)
    }

    fn add(&mut self, path: impl Into<PathBuf>, contents: impl Into<Vec<u8>>) {
        self.files.insert(path.into(), contents.into());
    }

    /// Gives the module's folder.
    fn add_module(&mut self, file: &str, decisions: &[&Decision]) -> Result<PathBuf> {
        let safe =
            file.chars().take(60).map(|it| if it.is_ascii_alphanumeric() { it } else { '_' });
        let name = format!("module{}-{}", self.modules.len() + 1, String::from_iter(safe));
        let folder = PathBuf::from(&name);
        self.modules.push(name);
        let orders = Orders::allowing(decisions.iter().map(|it| it.group.clone()).collect());
        self.add(folder.join("bad.json"), serde_json::to_vec_pretty(&orders)?);
        let lines = decisions.iter().flat_map(|it| &it.replay).map(|line| format!("{line}\n"));
        self.add(folder.join("replay.jsonl"), String::from_iter(lines));
        Ok(folder)
    }

    fn add_flags(&mut self, folder: &Path, kept: &Kept, pipeline: Pipeline) -> Result<()> {
        let mut script = String::new();
        let mut export = |name: &str, value: &str| -> Result<()> {
            script +=
                &format!("export {}={}\n", settings::variable(name), shlex::try_quote(value)?);
            Ok(())
        };
        for (name, value) in &kept.settings {
            let original = kept.directory.join(value);
            if VALUES.contains(&&**name) {
                export(name, value)?;
            } else if FILES.contains(&&**name) {
                self.add(folder.join(name), read(&original)?);
                export(name, name)?;
            } else if name == "models" {
                let files = original.read_dir().into_iter().flatten().flatten().map(|it| it.path());
                for model in files.filter(|file| file.extension().is_some_and(|it| it == "onnx")) {
                    self.add(folder.join(model.file_name().unwrap_or_default()), read(&model)?);
                }
                export(name, ".")?;
            }
        }
        let (tool, flags) = match kept.command.get(1).is_some_and(|mode| mode == "-cc1") {
            true => ("clang", self.clang_flags(folder, kept)?),
            false => ("opt", stand_in_flags(kept, pipeline)),
        };
        let flags = shlex::try_join(flags.iter().map(String::as_str))?;
        self.add(folder.join("flags.sh"), format!("{script}tool={tool}\nset -- {flags}\n"));
        Ok(())
    }

    fn clang_flags(&mut self, folder: &Path, kept: &Kept) -> Result<Vec<String>> {
        let mut flags = back_end_flags(&kept.command[1..], &kept.directory);
        // For LTO the object is bitcode, so that it can take the place of the build's own.
        let is_for_lto = |flag: &&String| LTO_FLAGS.iter().any(|start| flag.starts_with(start));
        if kept.command.iter().any(|flag| flag.starts_with("-flto=")) {
            flags.retain(|flag| flag != "-emit-obj");
            flags.extend(kept.command.iter().filter(is_for_lto).cloned());
            flags.push("-emit-llvm-bc".into());
        }
        // A profile, or a sanitizer's list.
        for (index, flag) in flags.iter_mut().enumerate() {
            let input = flag.split_once('=').filter(|(option, file)| {
                !option.ends_with("-instrument-path")
                    && file.starts_with('/')
                    && Path::new(file).is_file()
            });
            if let Some((option, file)) = input {
                let copy = format!("input{index}");
                self.add(folder.join(&copy), read(file.as_ref())?);
                *flag = format!("{option}={copy}");
            }
        }
        Ok(flags)
    }

    /// Also runs its script, and warns if that does not show the decisions.
    pub fn write(mut self, folder: &Path, finding: &Finding, options: &Options) -> Result<()> {
        let script = include_str!("build.sh").replace("@LLVM@", LLVM_VERSION);
        let variables = Vec::from_iter(settings::variables()).join(" ");
        self.add("build.sh", script.replace("@VARIABLES@", &variables));
        self.add("decision.txt", description(finding, options));
        for (path, contents) in &self.files {
            let path = folder.join(path);
            create_folder(path.parent().unwrap_or(folder))?;
            write_whole(&path, contents)?;
        }
        if let Err(error) = self.check(folder) {
            eprintln!("warning: the reproducer's build.sh: {}", plain(&format!("{error:#}")));
        }
        Ok(())
    }

    fn check(&self, folder: &Path) -> Result<()> {
        ensure!(
            !self.modules.is_empty(),
            "the plugin ran outside a standard pipeline, so no module was kept"
        );
        let mut script = Command::new("/bin/sh");
        script.arg(std::path::absolute(folder.join("build.sh"))?);
        for tool in ["clang", "opt"] {
            script
                .envs(llvm_tool(tool).map(|path| (format!("LLVM_{}", tool.to_uppercase()), path)));
        }
        process::run(&mut script, process::TIME_LIMIT)?;
        for module in &self.modules {
            let [good, bad] = ["good.o", "bad.o"].map(|name| read(&folder.join(module).join(name)));
            ensure!(good? != bad?, "good.o and bad.o of {module} are the same");
        }
        Ok(())
    }
}

/// A linker or rustc cannot be given bitcode from the middle of its work. These are the passes for
/// `opt`, and then the flags for clang's back end: `llc` would not let the plugin steer it.
fn stand_in_flags(
    kept: &Kept,
    Pipeline { stage, speed_level, size_level }: Pipeline,
) -> Vec<String> {
    let name = match stage {
        Stage::Compile => "default",
        Stage::ThinLink => "thinlto",
        Stage::FullLink => "lto",
    };
    let level = match size_level {
        0 => speed_level.to_string(),
        1 => "s".into(),
        _ => "z".into(),
    };
    let relocation = if kept.is_position_independent { "pic" } else { "static" };
    let back_end = "-ffunction-sections -fdata-sections -disable-llvm-passes -emit-obj -w";
    format!("{name}<O{level}> -O{speed_level} -mrelocation-model {relocation} {back_end}")
        .split(' ')
        .map(String::from)
        .collect()
}

fn first_line(command: &mut Command) -> String {
    let output = process::output(command).map(|output| output.stdout).unwrap_or_default();
    let text = String::from_utf8_lossy(&output);
    text.lines().next().map_or_else(|| format!("{command:?} gave no answer"), String::from)
}

fn description(finding: &Finding, options: &Options) -> String {
    let test = options.test.as_ref().map(|test| format!("Test:  {test}\n")).unwrap_or_default();
    format!(
        "{finding}Build: {}\n{test}\n\
         `sh build.sh` compiles each module's input.bc to good.o, as stock does, and to bad.o, with\n\
         only the decisions above. failure.txt has the output of the failure.\n",
        options.build
    )
}
