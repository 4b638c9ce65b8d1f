//! What the linker driver and the plugin tell each other, and the plan that a search saves.

use crate::bisect::stable_name;
use crate::files::write_whole;
use crate::format::Format;
use crate::log::host_of;
use crate::replay::{Given, GivenAction, Replay};
use crate::{LLVM_VERSION, Policy};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use wildmatch::WildMatch;

/// Holds [`Orders`] as JSON. It is no setting, so that a frozen plugin reads it too.
pub const VARIABLE: &str = "AUSPEX_LINK";
/// Names the maker of bitcode that the plugin has compiled, until the plugin generates its code. So
/// an image that has it was linked without the plugin.
pub const AWAITS_LINK: &str = "Auspex (no plugin at the link)";
/// Ends the name of each file of [`Prints`] in a trial's folder.
pub const PRINTS: &str = ".prints.json";
const FORMAT: Format = Format { name: "auspex-plan", version: 1 };

/// For one run of the linker.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Orders {
    /// Full LTO generates its code on one thread, which may therefore change LLVM's options.
    pub has_one_partition: bool,
    /// All that the linker scripts may pick sections by, if each script was found.
    pub section_patterns: Option<Vec<String>>,
    /// It takes the place of the user's.
    pub plan: Option<PathBuf>,
    /// The folder for a trial's logs and prints.
    pub trial: Option<PathBuf>,
    /// No code is shared among functions, so that each one's size is its own.
    pub is_independent: bool,
    /// A trial that takes `-Os` for `-Oz`, to learn how large `balanced` may be.
    pub at_minimum_size: bool,
}

/// Hashes of the functions as they reach the link. Several files may have a local of one name.
pub type Prints = BTreeMap<String, BTreeSet<String>>;

/// How one link departs from the models.
#[derive(Clone, Default)]
pub struct Plan {
    /// The policies that do just what stock does.
    pub as_stock: Vec<String>,
    pub given: Replay,
    /// What `speed` may spend, in percent of what the module is expected to earn.
    pub spending: Option<u32>,
    /// Of the functions that `given` was measured on.
    pub prints: Prints,
}

#[derive(Serialize, Deserialize)]
struct File {
    format: String,
    version: u32,
    llvm: String,
    as_stock: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    spending: Option<u32>,
    calls: Vec<Given>,
    actions: Vec<GivenAction>,
    functions: Prints,
}

impl Orders {
    /// `None` in any host that the driver did not start.
    pub fn from_environment() -> Result<Option<Orders>> {
        let text = std::env::var_os(VARIABLE).filter(|text| !text.is_empty());
        text.map(|text| serde_json::from_slice(text.as_encoded_bytes()))
            .transpose()
            .context(VARIABLE)
    }

    /// Whether the scripts are known to put these sections where they put any function's.
    pub fn treats_alike(&self, sections: impl Iterator<Item = String>) -> bool {
        let Some(patterns) = &self.section_patterns else { return false };
        // Anything may stand for a class of letters.
        if patterns.iter().any(|pattern| pattern.contains('[') && pattern.starts_with(['.', '*'])) {
            return false;
        }
        let patterns = Vec::from_iter(patterns.iter().map(|pattern| WildMatch::new(pattern)));
        let matches = |section: &str| Vec::from_iter(patterns.iter().map(|it| it.matches(section)));
        let usual = matches(".text.auspex.shared");
        sections.into_iter().all(|section| matches(&section) == usual)
    }
}

fn caller(line: &Given) -> &str {
    stable_name(line.caller.as_deref().unwrap_or_default())
}

fn holder(line: &GivenAction) -> &str {
    stable_name(host_of(line.function.as_deref().unwrap_or_default(), &line.action))
}

impl Plan {
    pub fn stock() -> Plan {
        let as_stock = Policy::for_size().map(|policy| policy.name.into()).collect();
        Plan { as_stock, ..Plan::default() }
    }

    pub fn is_stock(&self) -> bool {
        Policy::for_size().all(|policy| self.as_stock.iter().any(|name| name == policy.name))
    }

    /// Without the lines about each function whose print is no longer what it was.
    pub fn given_for(&self, now: &Prints) -> Replay {
        let is_current = |function: &str| match (self.prints.get(function), now.get(function)) {
            (Some(then), Some(now)) => now.is_subset(then),
            _ => true,
        };
        let (mut calls, mut actions) = self.given.lines();
        calls.retain(|line| is_current(caller(line)));
        actions.retain(|line| is_current(holder(line)));
        Replay::of(calls, actions)
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        write_whole(path, self.to_text()?.as_bytes())
    }

    pub fn to_text(&self) -> Result<String> {
        let (calls, actions) = self.given.lines();
        let named = BTreeSet::from_iter(calls.iter().map(caller).chain(actions.iter().map(holder)));
        let mut functions = self.prints.clone();
        functions.retain(|name, _| named.contains(&**name));
        let (format, version, llvm) = (FORMAT.name.into(), FORMAT.version, LLVM_VERSION.into());
        let (as_stock, spending) = (self.as_stock.clone(), self.spending);
        let file = File { format, version, llvm, as_stock, spending, calls, actions, functions };
        Ok(serde_json::to_string_pretty(&file)? + "\n")
    }

    pub fn read(path: &Path) -> Result<Plan> {
        let read = || -> Result<Plan> {
            let File { mut as_stock, spending, calls, actions, functions, .. } =
                FORMAT.parse(&std::fs::read_to_string(path)?, "a plan")?;
            // Stock's back end has stock's allocator, which not every stored plan says.
            if as_stock.contains(&"tune".into()) && !as_stock.contains(&"regalloc".into()) {
                as_stock.push("regalloc".into());
            }
            for name in &as_stock {
                ensure!(Policy::named(name).is_some(), "there is no policy '{name}'");
            }
            Ok(Plan { as_stock, spending, given: Replay::of(calls, actions), prints: functions })
        };
        read().with_context(|| format!("cannot follow the plan '{}'", path.display()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::replay::Site;

    fn prints(pairs: &[(&str, &str)]) -> Prints {
        pairs.iter().map(|&(name, print)| (name.into(), [print.into()].into())).collect()
    }

    #[test]
    fn a_saved_plan_loses_only_the_lines_of_changed_functions() {
        let lines = r#"{"caller":"f","callee":"g","ordinal":0,"decision":true}
            {"function":"f.outlined.3","action":"outline","decision":true}
            {"function":"g","action":"sink","decision":false}"#;
        let (given, file) =
            (Replay::parse(lines).unwrap(), tempfile::NamedTempFile::new().unwrap());
        let plan = Plan { given, prints: prints(&[("f", "1"), ("g", "2")]), ..Plan::default() };
        plan.write(file.path()).unwrap();
        let sites = [
            Site::Call { caller: "f", callee: "g", ordinal: 0 },
            Site::Action { function: "f.outlined.3", action: "outline" },
            Site::Action { function: "g", action: "sink" },
        ];
        let decisions = |now| {
            let given = Plan::read(file.path()).unwrap().given_for(&prints(now));
            sites.map(|site| given.decision(site))
        };
        assert_eq!(decisions(&[("f", "1"), ("g", "2")]), [Some(true), Some(true), Some(false)]);
        assert_eq!(decisions(&[("f", "9"), ("g", "2")]), [None, None, Some(false)]);
    }
}
