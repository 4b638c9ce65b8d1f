//! The files of a corpus, in MLGO's layout: `corpus_description.json`, `NAME.bc`, `NAME.cmd`
//! and, from a ThinLTO build, `NAME.thinlto.bc`.

use crate::mlgo::{self, Commands};
use crate::{Split, bitcode, cc1};
use anyhow::{Context, Result, bail, ensure};
use auspex_policy::LLVM_VERSION;
use auspex_policy::files::{create_folder, held_by, write_whole};
use auspex_policy::format::without_byte_order_mark;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

const DESCRIPTION: &str = "corpus_description.json";
const FORMAT_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Description {
    #[serde(default)]
    auspex_version: u32,
    /// The major version that wrote the bitcode, where that was recorded.
    #[serde(skip_serializing_if = "Option::is_none")]
    auspex_llvm: Option<String>,
    #[serde(default)]
    has_thinlto: bool,
    /// MLGO's replacement for every `.cmd` file.
    #[serde(skip_serializing_if = "Option::is_none")]
    global_command_override: Option<Vec<String>>,
    modules: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    auspex_projects: Vec<ProjectEntry>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub auspex_left_out: BTreeMap<String, String>,
}

/// The two kinds of corpus that Auspex writes.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Build,
    Standard,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ProjectEntry {
    pub name: String,
    pub split: Option<Split>,
    pub group: String,
    pub modules: Vec<String>,
}

impl Description {
    pub fn new(projects: Vec<ProjectEntry>, left_out: BTreeMap<String, String>) -> Description {
        Description {
            auspex_version: FORMAT_VERSION,
            auspex_llvm: Some(LLVM_VERSION.into()),
            has_thinlto: false,
            global_command_override: None,
            modules: projects.iter().flat_map(|project| project.modules.clone()).collect(),
            auspex_projects: projects,
            auspex_left_out: left_out,
        }
    }

    /// The modules of the corpus that a new one in `folder` would replace. It is an error if the
    /// same command would not have written that corpus.
    pub fn replaced_in(folder: &Path, origin: Origin) -> Result<HashSet<String>> {
        let path = folder.join(DESCRIPTION);
        let Some(text) = held_by(&path)? else { return Ok(HashSet::new()) };
        let earlier = Description::read(folder).ok();
        let is_ours = match &earlier {
            Some(earlier) => earlier.origin() == Some(origin),
            None => String::from_utf8_lossy(&text).contains("\"auspex_version\": 1,"),
        };
        ensure!(
            is_ours,
            "{} describes another kind of corpus, or one that was edited; \
             choose another folder, or remove that file",
            path.display()
        );
        Ok(earlier.into_iter().flat_map(|earlier| earlier.modules).collect())
    }

    fn origin(&self) -> Option<Origin> {
        if self.auspex_version == 0 || self.global_command_override.is_some() {
            return None;
        }
        match &self.auspex_projects[..] {
            [only] if only.split.is_none() && only.group.is_empty() => Some(Origin::Build),
            all if all.iter().all(|project| !project.group.is_empty()) => Some(Origin::Standard),
            _ => None,
        }
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        write_atomically(&folder.join(DESCRIPTION), &serde_json::to_vec_pretty(self)?)
    }

    pub fn read(folder: &Path) -> Result<Description> {
        let path = folder.join(DESCRIPTION);
        let parse = || {
            let text = fs::read_to_string(&path)?;
            let text = without_byte_order_mark(&text);
            let json: serde_json::Value = serde_json::from_str(text)?;
            // First, because a newer format need not have the fields of this one.
            let version = json["auspex_version"].as_u64().unwrap_or(0);
            ensure!(
                version <= FORMAT_VERSION.into(),
                "it has format version {version}, and this Auspex reads up to {FORMAT_VERSION}; \
                 upgrade Auspex or make the corpus again"
            );
            let mut description: Description = serde_json::from_str(text)?;
            // `extract_ir` lists an object once for each command that writes it.
            let mut seen = HashSet::new();
            description.modules.retain(|name| seen.insert(name.clone()));
            ensure!(!description.modules.is_empty(), "it lists no modules");
            Ok(description)
        };
        parse().with_context(|| format!("cannot read {}", path.display()))
    }

    /// LLVM reads the bitcode of each older version, and of no newer one.
    pub fn check_llvm(&self) -> Result<()> {
        let Some(own) = &self.auspex_llvm else { return Ok(()) };
        let major: u32 = own.parse().with_context(|| format!("'{own}' is no version of LLVM"))?;
        ensure!(
            major <= LLVM_VERSION.parse()?,
            "its bitcode is from LLVM {own}, which LLVM {LLVM_VERSION} cannot read; \
             upgrade Auspex or make the corpus again"
        );
        Ok(())
    }

    /// The listed projects. A corpus from MLGO's tools is one project, named after its folder.
    pub fn projects(&self, folder: &Path) -> Vec<ProjectEntry> {
        if self.auspex_projects.is_empty() {
            return vec![ProjectEntry::of_user(folder, self.modules.clone())];
        }
        self.auspex_projects.clone()
    }

    pub fn commands(&self, folder: &Path) -> Result<Commands> {
        let first = checked_bitcode(folder, &self.modules[0])?;
        Commands::of(self.global_command_override.as_deref(), &first, folder).with_context(|| {
            format!("cannot use global_command_override in {}", folder.join(DESCRIPTION).display())
        })
    }

    /// The flags that compile a module's bitcode.
    pub fn flags(&self, commands: &Commands, folder: &Path, name: &str) -> Result<Vec<String>> {
        let command = match commands {
            Commands::OwnFile if self.auspex_version > 0 => return self.recorded(folder, name),
            Commands::OwnFile => self.recorded(folder, name)?,
            Commands::Shared(command) => {
                mlgo::check_target(command, &bitcode_path(folder, name))?;
                command.clone()
            }
            Commands::Bitcode => mlgo::command_from_bitcode(&bitcode_path(folder, name))?,
        };
        Ok(mlgo::back_end_flags(&command, folder))
    }

    pub fn thinlto_index(&self, folder: &Path, name: &str) -> Result<Option<PathBuf>> {
        self.has_thinlto.then(|| checked_bitcode(folder, &format!("{name}.thinlto"))).transpose()
    }

    fn recorded(&self, folder: &Path, name: &str) -> Result<Vec<String>> {
        let path = command_path(folder, name);
        let text =
            fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let flags: Vec<_> = text.split_terminator('\0').map(String::from).collect();
        let is_ours = self.auspex_version > 0;
        ensure!(
            flags.first().is_some_and(|flag| flag == "-cc1")
                && (!is_ours || flags.last().is_some_and(|flag| flag == cc1::LAST_FLAG)),
            "{} is truncated, or is not a clang -cc1 command",
            path.display()
        );
        Ok(flags)
    }
}

impl ProjectEntry {
    /// A user's own code, named after a folder.
    pub fn of_user(folder: &Path, modules: Vec<String>) -> ProjectEntry {
        ProjectEntry {
            name: folder.file_name().unwrap_or("project".as_ref()).display().to_string(),
            split: None,
            group: String::new(),
            modules,
        }
    }
}

fn bitcode_path(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}.bc"))
}

fn command_path(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}.cmd"))
}

/// A module before it is written.
pub struct Compiled {
    pub bitcode: Vec<u8>,
    pub flags: Vec<String>,
    /// The options of its command that clang lacks.
    pub dropped: Vec<String>,
}

/// The command comes first, because it is what marks the bitcode as ours.
pub fn write_module(folder: &Path, name: &str, module: &Compiled) -> Result<()> {
    write_atomically(&command_path(folder, name), module.flags.join("\0").as_bytes())?;
    write_atomically(&bitcode_path(folder, name), &module.bitcode)
}

fn is_our_command(text: &[u8]) -> bool {
    text.starts_with(b"-cc1\0") && text.ends_with(format!("\0-w\0{}", cc1::LAST_FLAG).as_bytes())
}

/// An error if writing the module would replace a file that is no part of a corpus of ours.
pub fn check_module_is_ours(folder: &Path, name: &str, listed: &HashSet<String>) -> Result<()> {
    let (command, bitcode) = (command_path(folder, name), bitcode_path(folder, name));
    let foreign = match held_by(&command)? {
        _ if listed.contains(name) => None,
        Some(text) => Some(command).filter(|_| !is_our_command(&text)),
        None => held_by(&bitcode)?.map(|_| bitcode),
    };
    match foreign {
        Some(file) => bail!("{} is in the way; choose another folder, or move it", file.display()),
        None => Ok(()),
    }
}

/// Removes the modules under `folder`, and nothing else.
pub fn remove_modules(folder: &Path) -> Result<()> {
    let pattern = format!("{}/**/*.cmd", glob::Pattern::escape(&folder.to_string_lossy()));
    for command in glob::glob(&pattern)? {
        let command = command?;
        if held_by(&command)?.is_some_and(|text| is_our_command(&text)) {
            let files = [command.with_extension("bc"), command];
            files.iter().filter(|file| file.exists()).try_for_each(fs::remove_file)?;
        }
    }
    Ok(())
}

pub fn has_module(folder: &Path, name: &str) -> bool {
    checked_bitcode(folder, name).is_ok() && command_path(folder, name).is_file()
}

/// Writes a file so that a kill leaves either all of it or none.
pub fn write_atomically(path: &Path, contents: &[u8]) -> Result<()> {
    path.parent().map_or(Ok(()), create_folder)?;
    write_whole(path, contents)
}

/// The path of a module's bitcode, if the file is whole.
pub fn checked_bitcode(folder: &Path, name: &str) -> Result<PathBuf> {
    let path = bitcode_path(folder, name);
    let file = File::open(&path).with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(
        bitcode::is_whole(file).unwrap_or(false),
        "{} is truncated, or is not LLVM bitcode",
        path.display()
    );
    Ok(path)
}
