//! The schema of `standard.toml`.

use crate::Split;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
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
    /// Whether it takes the C library's headers from newlib.
    #[serde(default)]
    pub newlib: bool,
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
    pub split: Split,
    /// Of the compiled sources, as an SPDX expression.
    #[cfg_attr(
        not(test),
        expect(dead_code, reason = "for readers and the manifest's test")
    )]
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
}

impl Manifest {
    pub fn embedded() -> Result<Manifest> {
        toml::from_str(include_str!("../../standard.toml")).context("standard.toml is invalid")
    }

    pub fn project(&self, name: &str) -> Result<&Recipe> {
        self.projects
            .iter()
            .find(|recipe| recipe.name == name)
            .with_context(|| {
                let names: Vec<_> = self
                    .projects
                    .iter()
                    .map(|recipe| recipe.name.as_str())
                    .collect();
                format!(
                    "no standard project is called `{name}`; there are: {}",
                    names.join(", ")
                )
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
