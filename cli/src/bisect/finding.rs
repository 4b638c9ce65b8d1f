//! The result of a bisection, in words.

use auspex_policy::bisect::{Decision, Group, Record, Remedy, Step};
use auspex_policy::patterns::{demangled, pattern_for};
use auspex_policy::settings::variable;
use auspex_training::table::plain;
use std::collections::BTreeSet;
use std::fmt;

pub struct Finding {
    subject: &'static str,
    /// At least one.
    pub decisions: Vec<Decision>,
    /// What the build already has in the setting of the remedy.
    earlier: Option<String>,
    pub remedy_suffices: bool,
}

pub fn decisions(count: usize) -> String {
    format!("{count} decision{}", if count == 1 { "" } else { "s" })
}

fn name_and_value(remedy: &Remedy) -> (&'static str, String) {
    match remedy {
        Remedy::Exclude(functions) => ("exclude", functions.join(",")),
        Remedy::Disable(action) => ("disable", action.clone()),
    }
}

impl Finding {
    /// `None` unless the build took each of `culprits`.
    pub fn new(subject: &'static str, culprits: &[Group], record: &Record) -> Option<Finding> {
        let taken = |group: &Group| record.decisions.iter().find(|it| it.group == *group).cloned();
        let decisions: Vec<Decision> = culprits.iter().map(taken).collect::<Option<_>>()?;
        let (name, _) = name_and_value(&decisions.first()?.remedy);
        let earlier = record.units.iter().find_map(|unit| unit.kept.as_ref()?.settings.get(name));
        let earlier = earlier.filter(|&value| value != "none").cloned();
        Some(Finding { subject, decisions, earlier, remedy_suffices: false })
    }

    /// All the decisions are needed, so it is enough to avoid one.
    pub fn remedy(&self) -> Remedy {
        match &self.decisions[0].remedy {
            Remedy::Exclude(symbols) => {
                let patterns: BTreeSet<String> = symbols.iter().map(|it| pattern_for(it)).collect();
                Remedy::Exclude(patterns.into_iter().collect())
            }
            other => other.clone(),
        }
    }

    /// As a word for a shell.
    pub fn setting(&self) -> String {
        let (name, value) = name_and_value(&self.remedy());
        let value = Vec::from_iter(self.earlier.iter().cloned().chain([value])).join(",");
        format!("{}={}", variable(name), shlex::try_quote(&value).unwrap_or_default())
    }
}

fn describe(Decision { group, policy, text, place, .. }: &Decision) -> String {
    let place = place.as_ref().map(|place| format!("{}:{}", place.file, place.line));
    let readable = |part: &str| demangled(part).unwrap_or_else(|| part.to_owned());
    let text = Vec::from_iter(text.split('\'').map(readable)).join("'");
    let stage = if group.step == Step::InlineAtLink { ", when linking" } else { "" };
    let place = place.as_ref().unwrap_or(&group.names[0]);
    plain(&format!("{place}: {policy}{stage}: {text}"))
}

impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.decisions.len() {
            1 => writeln!(out, "This one decision makes {} fail:\n", self.subject)?,
            count => {
                writeln!(out, "These {count} decisions together make {} fail:\n", self.subject)?
            }
        }
        self.decisions.iter().try_for_each(|it| writeln!(out, "    {}", describe(it)))?;
        if self.decisions.iter().any(|decision| decision.place.is_none()) {
            writeln!(out, "\nA build with debug information gives the line, where there is one.")?;
        }
        let result = match self.remedy_suffices {
            true => "With this setting it passes",
            false => "Other decisions make it fail too. Add this setting, and bisect again",
        };
        writeln!(out, "\n{result} (if you use `auspex flags`, set it for that):\n")?;
        writeln!(out, "    {}\n", self.setting())
    }
}
