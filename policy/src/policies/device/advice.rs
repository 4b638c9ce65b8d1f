//! The manifest that carries a module's advice to its host code.

use super::rule::Rule;
use super::table::Labels;
use super::{Kept, Kernel};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

pub const FORMAT: &str = "auspex-device-advice";
const VERSION: u32 = 1;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub format: String,
    pub version: u32,
    /// As the compiler was given it.
    pub source: String,
    /// What the model learned from.
    pub model: Labels,
    /// The header's function that takes a kernel's name.
    pub lookup: String,
    pub kernels: Vec<Entry>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub name: String,
    /// The header's function for this kernel.
    pub predicate: String,
    /// The rules count on this much of its data being on the device.
    #[serde(default, skip_serializing_if = "Kept::is_none")]
    pub kept: Kept,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unseen: Vec<String>,
    pub rules: Vec<GroupRule>,
}

/// Holds from this work-group size up to that of the next.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct GroupRule {
    pub group_from: u64,
    #[serde(flatten)]
    pub rule: Rule,
}

/// Without its folders.
pub fn file_name(source: &str) -> &str {
    source.rsplit(['/', '\\']).next().unwrap_or_default()
}

/// ASCII words between single underscores, which C and C++ both allow.
fn identifier(text: &str) -> String {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}

impl Manifest {
    pub fn new(source: &str, model: Labels, kernels: Vec<(&Kernel, Vec<GroupRule>)>) -> Manifest {
        let lookup = identifier(&format!("auspex_gpu_{}", file_name(source)));
        let mut taken = BTreeSet::from([lookup.clone()]);
        let entry = |(kernel, rules): (&Kernel, _)| {
            let (name, unseen) = (kernel.name.clone(), kernel.unseen.clone());
            let plain = identifier(&format!("{lookup}_{name}"));
            let numbered = (2..).map(|number| format!("{plain}_{number}"));
            let mut candidates = std::iter::once(plain.clone()).chain(numbered);
            let predicate = candidates.find(|it| taken.insert(it.clone())).expect("one is free");
            Entry { name, predicate, kept: kernel.kept, unseen, rules }
        };
        let kernels = kernels.into_iter().map(entry).collect();
        Manifest {
            format: FORMAT.into(),
            version: VERSION,
            source: source.into(),
            model,
            lookup,
            kernels,
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("it has only text and numbers") + "\n"
    }

    /// None unless it is a manifest of this version.
    pub fn parse(json: &[u8]) -> Option<Manifest> {
        let manifest: Manifest = serde_json::from_slice(json).ok()?;
        (manifest.format == FORMAT && manifest.version == VERSION).then_some(manifest)
    }
}
