//! Builds one standard project, for one variant, keeping what an earlier run finished.

use super::manifest::{Language, Manifest, Recipe, Variant, WithoutPosix};
use super::{rust, source};
use crate::driver::Clang;
use crate::layout::{self, ProjectEntry};
use anyhow::{Context, Result, ensure};
use auspex_policy::files::back_up_unless_marked;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

const CLANG_FLAGS: &[&str] = &["-Oz", "-DNDEBUG", "-ffile-compilation-dir=."];

pub struct Build<'a> {
    pub name: String,
    pub recipe: &'a Recipe,
    variant: Option<(&'a str, &'a Variant)>,
}

/// What a project's folder holds, kept there as `state.json`.
#[derive(Default, Serialize, Deserialize)]
struct State {
    /// All that decides the contents of a module.
    compiled_with: Value,
    /// All that decides which modules there are; null until they are all written.
    selected_by: Value,
    modules: Vec<String>,
}

impl<'a> Build<'a> {
    /// Every project of the manifest, each followed by its variants.
    pub fn all(manifest: &'a Manifest) -> Result<Vec<Build<'a>>> {
        let mut builds = Vec::new();
        for recipe in &manifest.projects {
            if !recipe.firmware {
                builds.push(Build { name: recipe.name.clone(), recipe, variant: None });
            }
            for suffix in &recipe.variants {
                let name = format!("{}@{suffix}", recipe.name);
                let variant = manifest.variants.get(suffix);
                let variant = variant.with_context(|| format!("{name}: unknown variant"))?;
                builds.push(Build { name, recipe, variant: Some((suffix, variant)) });
            }
        }
        Ok(builds)
    }

    /// Firmware has no build for the host, so its bare name stands for its variants.
    pub fn is_called(&self, name: &str) -> bool {
        self.name == name || (self.recipe.firmware && self.recipe.name == name)
    }

    /// Whether `corpus` holds any of it, even from another recipe.
    pub fn is_started(&self, corpus: &Path) -> bool {
        self.state_path(corpus).is_file()
    }

    pub fn check_headers(&self) -> Result<()> {
        for (package, folder) in self.variant.iter().flat_map(|(_, variant)| &variant.headers) {
            ensure!(
                Path::new(folder).is_dir(),
                "{} needs the headers in {folder} (on Debian: apt-get install {package})",
                self.name
            );
        }
        Ok(())
    }

    /// The project's entry, if `corpus` holds all of it, built from today's recipe.
    pub fn finished(&self, corpus: &Path) -> Option<ProjectEntry> {
        let state = self.read_state(corpus);
        let is_finished = state.compiled_with == self.compiled_with()
            && state.selected_by == self.selected_by()
            && state.modules.iter().all(|name| layout::has_module(corpus, name));
        let language = self.recipe.language.name();
        is_finished.then(|| ProjectEntry {
            name: self.name.clone(),
            split: self.recipe.split,
            group: match self.variant {
                Some((variant, _)) => format!("{language} {variant}"),
                None => language.into(),
            },
            modules: state.modules,
        })
    }

    /// Compiles the modules that `corpus` lacks, from the sources in `root`. Its description has
    /// those that are `listed`.
    pub fn run(
        &self,
        clang: &Clang,
        root: &Path,
        corpus: &Path,
        listed: &HashSet<String>,
    ) -> Result<()> {
        let mut state = State { compiled_with: self.compiled_with(), ..State::default() };
        let old = self.read_state(corpus).compiled_with;
        if old != state.compiled_with && !old.is_null() {
            let folder = corpus.join(&self.name);
            layout::remove_modules(&folder)
                .with_context(|| format!("cannot remove the outdated {}", folder.display()))?;
        }
        back_up_unless_marked(&self.state_path(corpus), "\"compiled_with\"")?;
        self.write_state(corpus, &state)?;

        let compile = |file: &String| {
            let name = format!("{}/{file}", self.name);
            if old != state.compiled_with || !layout::has_module(corpus, &name) {
                layout::check_module_is_ours(corpus, &name, listed)?;
                let mut arguments = self.flags();
                arguments.push(file.clone());
                let module = match self.recipe.language {
                    Language::C | Language::Cxx => clang.compile(&arguments, root),
                    Language::Rust => rust::compile(clang, &arguments, root),
                };
                let module = module.with_context(|| format!("cannot compile {name}"))?;
                layout::write_module(corpus, &name, &module)?;
            }
            Ok(name)
        };
        let files = source::files(&self.recipe.sources, &self.excluded(), root)?;
        state.modules = files.par_iter().map(compile).collect::<Result<_>>()?;
        state.selected_by = self.selected_by();
        self.write_state(corpus, &state)
    }

    fn flags(&self) -> Vec<String> {
        let recipe = self.recipe;
        let defaults = if recipe.language == Language::Rust { rust::FLAGS } else { CLANG_FLAGS };
        let mut flags: Vec<_> = defaults.iter().map(|flag| flag.to_string()).collect();
        if recipe.language == Language::Rust {
            flags.push(format!("--crate-name={}", recipe.name.replace('-', "_")));
        }
        flags.extend(recipe.includes.iter().map(|folder| format!("-I{folder}")));
        flags.extend(recipe.defines.iter().map(|define| format!("-D{define}")));
        flags.extend_from_slice(&recipe.flags);
        flags.extend(self.without_posix().iter().flat_map(|changes| changes.flags.clone()));
        if let Some((_, variant)) = self.variant {
            flags.extend_from_slice(&variant.flags);
            if recipe.language == Language::Cxx {
                flags.extend_from_slice(&variant.cxx_flags);
            }
        }
        flags
    }

    fn excluded(&self) -> Vec<&String> {
        let more = self.without_posix().into_iter().flat_map(|changes| &changes.exclude);
        self.recipe.exclude.iter().chain(more).collect()
    }

    fn without_posix(&self) -> Option<&WithoutPosix> {
        self.variant?.1.without_posix.then_some(&self.recipe.without_posix)
    }

    fn compiled_with(&self) -> Value {
        let Recipe { archive, root, generated, templates, .. } = self.recipe;
        json!({ "llvm": crate::LLVM_VERSION, "archive": archive, "root": root,
                "generated": generated, "templates": templates, "flags": self.flags() })
    }

    fn selected_by(&self) -> Value {
        json!({ "sources": self.recipe.sources, "exclude": self.excluded() })
    }

    fn state_path(&self, corpus: &Path) -> PathBuf {
        corpus.join(&self.name).join("state.json")
    }

    fn read_state(&self, corpus: &Path) -> State {
        let bytes = fs::read(self.state_path(corpus)).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    fn write_state(&self, corpus: &Path, state: &State) -> Result<()> {
        layout::write_atomically(&self.state_path(corpus), &serde_json::to_vec_pretty(state)?)
    }
}
