//! The schema of the manifest, which is the files in `standard/`.

use crate::Split;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

macro_rules! named_texts {
    ($($file:literal),*) => { [$(($file, include_str!(concat!("../../standard/", $file)))),*] };
}

/// Their order is that of the projects in a corpus.
const FILES: &[(&str, &str)] = &named_texts![
    "variants.toml",
    "test.toml",
    "validation.toml",
    "train-c.toml",
    "train-cpp.toml",
    "train-rust.toml",
    "firmware.toml",
    "no-split.toml"
];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Manifest {
    #[serde(rename = "variant")]
    pub variants: BTreeMap<String, Variant>,
    #[serde(rename = "project")]
    pub projects: Vec<Recipe>,
}

/// Another target, or another way to compile, that a project can ask for.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Variant {
    pub flags: Vec<String>,
    /// Come after `flags`, for C++ only.
    #[serde(default)]
    pub cxx_flags: Vec<String>,
    /// The folders of headers that it needs, by the Debian package that has each.
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// Whether its C library lacks much of POSIX, so that a project's `without_posix` applies.
    #[serde(default)]
    pub without_posix: bool,
}

/// How a project is compiled differently for a target with little more than standard C.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WithoutPosix {
    pub exclude: Vec<String>,
    pub flags: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
pub enum Language {
    C,
    #[serde(rename = "C++")]
    Cxx,
    Rust,
}

/// A published archive of sources.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Archive {
    #[serde(rename = "crate")]
    pub name: String,
    pub version: String,
    pub sha256: String,
}

/// Where a project's sources are, and how to compile them.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    pub name: String,
    pub language: Language,
    /// `None` keeps it out of the corpus: it is built only when named, in a folder of its own.
    pub split: Option<Split>,
    /// Written for microcontrollers, and so built only as its variants, not for the host.
    #[serde(default)]
    pub firmware: bool,
    /// Of the compiled sources, as an SPDX expression.
    #[cfg_attr(not(test), expect(dead_code, reason = "for readers and the manifest's test"))]
    pub licence: String,
    pub archive: Archive,
    /// The project's folder in the archive. Every other path is relative to it.
    #[serde(default)]
    pub root: String,
    /// Globs. For Rust, the crate root.
    pub sources: Vec<String>,
    #[serde(default)]
    pub exclude: Vec<String>,
    #[serde(default)]
    pub includes: Vec<String>,
    #[serde(default)]
    pub defines: Vec<String>,
    /// Come after the defaults, and so override them.
    #[serde(default)]
    pub flags: Vec<String>,
    /// The text of each header that the project's own build would generate.
    #[serde(default)]
    pub generated: BTreeMap<String, String>,
    /// CMake templates, by the header that each becomes. `defines` replace their blanks.
    #[serde(default)]
    pub templates: BTreeMap<String, String>,
    #[serde(default)]
    pub variants: Vec<String>,
    #[serde(default)]
    pub without_posix: WithoutPosix,
}

impl Manifest {
    pub fn embedded() -> Result<Manifest> {
        let mut manifest = Manifest::default();
        for (file, text) in FILES {
            let part: Manifest =
                toml::from_str(text).with_context(|| format!("standard/{file} is invalid"))?;
            manifest.variants.extend(part.variants);
            manifest.projects.extend(part.projects);
        }
        Ok(manifest)
    }

    pub fn project(&self, name: &str) -> Result<&Recipe> {
        self.projects.iter().find(|recipe| recipe.name == name).with_context(|| {
            let names: Vec<_> = self.projects.iter().map(|recipe| recipe.name.as_str()).collect();
            format!("no standard project is called `{name}`; there are: {}", names.join(", "))
        })
    }
}

impl Language {
    pub fn name(self) -> &'static str {
        match self {
            Language::C => "C",
            Language::Cxx => "C++",
            Language::Rust => "Rust",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::standard::build::Build;
    use std::collections::HashSet;

    const PERMISSIVE: &str = "Apache-2.0 BSD-1-Clause BSD-2-Clause BSD-3-Clause BSL-1.0 \
        bzip2-1.0.6 FTL IJG ISC LicenseRef-Public-Domain LicenseRef-TJpgDec MIT \
        MIT-Modern-Variant OLDAP-2.8 Unlicense Zlib";

    #[test]
    fn every_file_is_embedded() {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/standard");
        for entry in std::fs::read_dir(folder).unwrap() {
            let name = entry.unwrap().file_name();
            assert!(FILES.iter().any(|(file, _)| name == *file), "{name:?}");
        }
    }

    #[test]
    fn there_are_a_hundred_distinct_projects() {
        let projects = Manifest::embedded().unwrap().projects;
        // The parts of one library have the same archive and root.
        let in_corpus = projects.iter().filter(|p| p.split.is_some());
        let libraries: HashSet<_> = in_corpus.map(|p| (&p.archive.name, &p.root)).collect();
        assert!(libraries.len() >= 100, "{}", libraries.len());
    }

    #[test]
    fn every_split_has_firmware() {
        let projects = Manifest::embedded().unwrap().projects;
        let splits = projects.iter().filter(|p| p.firmware).filter_map(|p| p.split);
        assert_eq!(splits.collect::<HashSet<_>>().len(), 3);
    }

    #[test]
    fn firmware_is_built_only_for_microcontrollers() {
        let manifest = Manifest::embedded().unwrap();
        let builds = Build::all(&manifest).unwrap();
        for project in manifest.projects.iter().filter(|p| p.firmware) {
            let own = builds.iter().filter(|build| build.recipe.name == project.name);
            let suffixes: Vec<_> = own.map(|build| &build.name[project.name.len()..]).collect();
            let is_small = |it: &&str| ["@thumbv7em", "@thumbv6m", "@riscv32"].contains(it);
            let is_expected = suffixes[0] == "@thumbv7em" && suffixes.iter().all(is_small);
            assert!(is_expected, "{}: {suffixes:?}", project.name);
        }
    }

    #[test]
    fn every_split_has_every_language() {
        let projects = Manifest::embedded().unwrap().projects;
        let kinds = projects.iter().filter_map(|p| Some((p.split?, p.language.name())));
        assert_eq!(kinds.collect::<HashSet<_>>().len(), 9);
    }

    #[test]
    fn names_are_distinct_and_variants_exist() {
        let manifest = Manifest::embedded().unwrap();
        let builds = Build::all(&manifest).unwrap();
        let names: HashSet<_> = builds.iter().map(|build| &build.name).collect();
        assert_eq!(names.len(), builds.len());
    }

    #[test]
    fn every_variant_is_in_every_split() {
        let manifest = Manifest::embedded().unwrap();
        for variant in manifest.variants.keys() {
            let users = manifest.projects.iter().filter(|p| p.variants.contains(variant));
            assert_eq!(users.filter_map(|p| p.split).collect::<HashSet<_>>().len(), 3, "{variant}");
        }
    }

    #[test]
    fn no_sources_are_in_two_splits() {
        let mut projects = Manifest::embedded().unwrap().projects;
        projects.retain(|project| project.split.is_some());
        for a in &projects {
            for b in projects.iter().filter(|b| b.split != a.split) {
                let is_inside = std::path::Path::new(&a.root).starts_with(&b.root);
                let overlaps = a.archive.name == b.archive.name && is_inside;
                assert!(!overlaps, "{} and {}", a.name, b.name);
            }
        }
    }

    #[test]
    fn projects_are_pinned_and_permissive() {
        for project in Manifest::embedded().unwrap().projects {
            assert_eq!(project.archive.sha256.len(), 64, "{}", project.name);
            let licence = project.licence.split(' ').next().unwrap();
            let is_permissive = PERMISSIVE.split(' ').any(|known| known == licence);
            assert!(is_permissive, "{}", project.name);
        }
    }
}
