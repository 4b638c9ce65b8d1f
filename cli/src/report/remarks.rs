//! Reads Auspex's remarks from the YAML files of `-fsave-optimization-record`.

use anyhow::{Context, Result, ensure};
use auspex_policy::log::Place;
use auspex_policy::{POLICIES, merge};
use serde::Deserialize;
use std::path::Path;

pub const SUFFIX: &str = ".opt.yaml";

/// The policies whose remarks say something that their logs do not.
pub fn policies() -> impl Iterator<Item = &'static str> {
    let timed = POLICIES.iter().filter(|policy| !policy.is_for_size() && !policy.serves_goal());
    timed.map(|policy| policy.name).chain([merge::SCHEMA.policy])
}

pub struct Remark {
    pub policy: &'static str,
    pub module: String,
    pub function: String,
    pub at: Option<Place>,
    pub text: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Document {
    debug_loc: Option<Location>,
    function: String,
    args: Vec<Argument>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Location {
    file: String,
    line: u32,
    column: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Argument {
    string: String,
}

/// The file does not say which `module` it is about.
pub fn read(file: &Path, module: &str) -> Result<Vec<Remark>> {
    let read = || parse(&String::from_utf8_lossy(&std::fs::read(file)?), module);
    read().with_context(|| format!("cannot read the remarks '{}'", file.display()))
}

fn parse(text: &str, module: &str) -> Result<Vec<Remark>> {
    let text = text.trim();
    ensure!(text.is_empty() || text.ends_with("\n..."), "it is truncated, or holds no remarks");
    let mut remarks = Vec::new();
    // Most of such a file is about other passes, and is too large to be worth parsing.
    for document in text.split("\n--- ") {
        let Some((_, fields)) = document.split_once('\n') else { continue };
        let pass = fields.lines().next().and_then(|line| line.strip_prefix("Pass:"));
        let name = pass.and_then(|pass| pass.trim().strip_prefix("auspex-"));
        let Some(policy) = policies().find(|&it| Some(it) == name) else { continue };
        let Document { debug_loc, function, args } = serde_yaml_ng::from_str(fields)?;
        let text: String = args.into_iter().map(|argument| argument.string).collect();
        let place = |Location { file, line, column }| Place { file, line, column };
        remarks.push(Remark {
            policy,
            module: module.to_owned(),
            function,
            at: debug_loc.map(place).filter(|at| at.line > 0),
            text: text.trim_start_matches(&format!("auspex {policy}: ")).to_owned(),
        });
    }
    Ok(remarks)
}
