//! The manifest and the C header that carry a module's advice to its host code.

use super::rule::{Device, Rule, UNKNOWN_GROUP};
use super::table::Labels;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

pub const FORMAT: &str = "auspex-device-advice";
const VERSION: u32 = 1;
const PARAMETERS: &str = "unsigned long long bytes, unsigned long long group";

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

fn string_literal(text: &str) -> String {
    let spell = |byte: u8| match byte {
        _ if byte.is_ascii_alphanumeric() || b"_#. ".contains(&byte) => {
            char::from(byte).to_string()
        }
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(spell).collect::<String>())
}

/// True where the rule says GPU.
fn condition(rule: &Rule) -> String {
    let lows = std::iter::once(None).chain(rule.crossovers.iter().map(Some));
    let highs = rule.crossovers.iter().map(Some).chain([None]);
    let ranges = lows.zip(highs).skip((rule.first == Device::Cpu).into()).step_by(2);
    let test = |range| match range {
        (None, None) => "1".to_owned(),
        (None, Some(high)) => format!("bytes < {high}u"),
        (Some(low), None) => format!("bytes >= {low}u"),
        (Some(low), Some(high)) => format!("bytes >= {low}u && bytes < {high}u"),
    };
    ranges.map(test).reduce(|left, right| format!("{left} || {right}")).unwrap_or("0".into())
}

impl Manifest {
    pub fn new(source: &str, model: Labels, kernels: Vec<(String, Vec<GroupRule>)>) -> Manifest {
        let lookup = identifier(&format!("auspex_gpu_{}", file_name(source)));
        let mut taken = BTreeSet::from([lookup.clone()]);
        let entry = |(name, rules): (String, _)| {
            let plain = identifier(&format!("{lookup}_{name}"));
            let numbered = (2..).map(|number| format!("{plain}_{number}"));
            let mut candidates = std::iter::once(plain.clone()).chain(numbered);
            let predicate = candidates.find(|it| taken.insert(it.clone())).expect("one is free");
            Entry { name, predicate, rules }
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

    pub fn to_header(&self) -> String {
        let (lookup, model) = (&self.lookup, self.model.description());
        let guard = format!("{}_H", lookup.to_uppercase());
        let predicates: String = self.kernels.iter().map(Entry::definition).collect();
        let case = |Entry { name, predicate, .. }: &Entry| {
            let name = string_literal(name);
            format!("  if (auspex_same_name(kernel, {name})) return {predicate}(bytes, group);\n")
        };
        let cases: String = self.kernels.iter().map(case).collect();
        format!(
            "/* {FORMAT} version {VERSION}, by {model}. Do not edit.
   Each function gives 1 for the GPU and 0 for the CPU. `bytes` counts the copies to the device and
   back. `group` is the work-items in a work-group, or 0 if the runtime chooses. */
#ifndef {guard}
#define {guard}

#ifndef AUSPEX_SAME_NAME
#define AUSPEX_SAME_NAME
static inline int auspex_same_name(const char *left, const char *right) {{
  for (; *left && *left == *right; left++) right++;
  return *left == *right;
}}
#endif
{predicates}
/* -1 for a name that is not known here. */
static inline int {lookup}(const char *kernel, {PARAMETERS}) {{
{cases}  return -1;
}}

#endif
"
        )
    }
}

impl Entry {
    fn definition(&self) -> String {
        let mut body = format!("  (void)bytes;\n  if (group == 0) group = {UNKNOWN_GROUP};\n");
        for (index, GroupRule { rule, .. }) in self.rules.iter().enumerate() {
            let next = self.rules.get(index + 1);
            let test = next.map(|next| format!("if (group < {}) ", next.group_from));
            body += &format!("  {}return {};\n", test.unwrap_or_default(), condition(rule));
        }
        format!("\nstatic inline int {}({PARAMETERS}) {{\n{body}}}\n", self.predicate)
    }
}
