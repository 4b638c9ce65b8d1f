//! A corpus as the trainer sees it.

use crate::cc1;
use crate::command::{Changes, database::Entry};
use crate::layout::{self, Description, ProjectEntry};
use anyhow::{Context, Result, bail};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

/// What a project of the standard corpus may be used for.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Split {
    Train,
    Validation,
    Test,
}

impl fmt::Display for Split {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Split::Train => "train",
            Split::Validation => "validation",
            Split::Test => "test",
        })
    }
}

impl FromStr for Split {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Split> {
        match text {
            "train" => Ok(Split::Train),
            "validation" => Ok(Split::Validation),
            "test" => Ok(Split::Test),
            _ => bail!("unknown split `{text}`: expected train, validation or test"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Corpus {
    pub projects: Vec<Project>,
    /// The files with code that did not become modules, each with the reason.
    pub left_out: BTreeMap<String, String>,
}

/// Modules that are linked together.
#[derive(Clone, Debug)]
pub struct Project {
    pub name: String,
    /// `None` for a user's own code.
    pub split: Option<Split>,
    /// Language and target, such as "C++" or "C thumbv7em"; empty for a user's own code.
    pub group: String,
    pub modules: Vec<Module>,
}

/// One translation unit: `clang FLAGS -x ir BITCODE -o OBJECT` compiles it, from any folder.
#[derive(Clone, Debug)]
pub struct Module {
    pub name: String,
    /// An absolute path.
    pub bitcode: PathBuf,
    /// Starts with `-cc1`.
    pub flags: Vec<String>,
    /// For a module from a ThinLTO link, the absolute path to give to `-fthinlto-index=`.
    /// [`crate::thinlto::back_end`] turns such a command into one that loads plugins.
    pub thinlto_index: Option<PathBuf>,
}

/// What went into a new corpus, and what did not.
#[derive(Clone, Debug, Default)]
pub struct Extraction {
    pub modules: usize,
    /// Each skipped file, with the reason.
    pub skipped: Vec<(String, String)>,
    /// By module, for a user's build.
    pub entries: BTreeMap<String, Entry>,
    pub changes: Changes,
}

impl Corpus {
    /// Reads the corpus in `folder`, and checks that every module's files are whole.
    pub fn open(folder: &Path) -> Result<Corpus> {
        let folder = folder
            .canonicalize()
            .with_context(|| format!("cannot open the corpus {}", folder.display()))?;
        let description = Description::read(&folder)?;
        description
            .check_llvm()
            .with_context(|| format!("cannot use the corpus {}", folder.display()))?;
        let commands = description.commands(&folder)?;
        let open_module = |name: &String| {
            Ok(Module {
                name: name.clone(),
                bitcode: layout::checked_bitcode(&folder, name)?,
                flags: description.flags(&commands, &folder, name)?,
                thinlto_index: description.thinlto_index(&folder, name)?,
            })
        };
        let open_project = |entry: ProjectEntry| {
            // Gathered first, so that the error is always that of the first bad module.
            let modules: Vec<Result<Module>> = entry.modules.par_iter().map(open_module).collect();
            Ok(Project {
                modules: modules.into_iter().collect::<Result<_>>()?,
                name: entry.name,
                split: entry.split,
                group: entry.group,
            })
        };
        let projects = description.projects(&folder).into_iter().map(open_project);
        let projects: Vec<Project> = projects.collect::<Result<_>>()?;
        let projects = projects.into_iter().flat_map(Project::by_target).collect();
        Ok(Corpus { projects, left_out: description.auspex_left_out })
    }
}

impl Module {
    pub fn triple(&self) -> &str {
        cc1::triple(&self.flags)
    }

    /// The processor and the system. Modules can be linked together only if they agree in both.
    pub fn platform(&self) -> (&str, &str) {
        (cc1::architecture(self.triple()), self.triple().split('-').nth(2).unwrap_or_default())
    }
}

impl Project {
    /// A build may hold both firmware and a tool for the host. Each then is `NAME@TRIPLE`.
    fn by_target(self) -> Vec<Project> {
        let mut parts: Vec<Project> = Vec::new();
        for module in &self.modules {
            match parts.iter_mut().find(|part| part.modules[0].platform() == module.platform()) {
                Some(part) => part.modules.push(module.clone()),
                None => parts.push(Project {
                    name: format!("{}@{}", self.name, module.triple()),
                    split: self.split,
                    group: self.group.clone(),
                    modules: vec![module.clone()],
                }),
            }
        }
        if parts.len() > 1 { parts } else { vec![self] }
    }
}
