//! The plugin's settings, from `AUSPEX_*` variables and from the parameters of a named pass.

use crate::format::on_one_line;
use crate::policies::{POLICIES, Policy, Trainer};
use crate::scales::Scales;
use crate::{lists, patterns};
use anyhow::{Context, Result, anyhow, bail, ensure};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::PathBuf;

/// What a setting's value is, and so how `auspex flags` freezes it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Value,
    /// A file, or a folder's files with this extension.
    Input(&'static str),
    /// A folder that the plugin writes to. It changes no code.
    Output,
    /// A folder that the built program writes to. The code holds its name.
    Destination,
}

/// Each as a pass parameter spells it.
const SETTINGS: &[(&str, Role)] = &[
    ("policies", Role::Value),
    ("effort", Role::Value),
    ("goal", Role::Value),
    ("minimise", Role::Value),
    ("plan", Role::Input("json")),
    ("models", Role::Input("onnx")),
    ("log", Role::Output),
    ("advice", Role::Output),
    ("machine", Role::Input("json")),
    ("profile", Role::Input("csv")),
    ("record", Role::Destination),
    ("reassociate", Role::Value),
    ("device", Role::Value),
    ("max-frame-growth", Role::Value),
    ("decider", Role::Value),
    ("explore", Role::Value),
    ("seed", Role::Value),
    ("replay", Role::Input("jsonl")),
    ("disable", Role::Value),
    ("exclude", Role::Value),
    ("exclude-files", Role::Value),
    ("verify-ir", Role::Value),
    ("budget", Role::Value),
    ("order", Role::Value),
    ("survey", Role::Value),
];

/// What the trainer sets `survey` to, where it surveys no policy.
pub const FOR_TRAINING: &str = "training";

/// Leaves room under 40 times the stock compile for the real compile, and for misjudged work.
const DEFAULT_BUDGET: u32 = 36;
const BUDGETS: std::ops::RangeInclusive<u32> = 4..=10_000;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Effort {
    #[default]
    Predict,
    Verify,
    Search,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Goal {
    #[default]
    Small,
    /// A link also shrinks the code that was built for speed.
    Smallest,
    /// Hot code is built for speed, with the bytes that the rest saves.
    Balanced,
}

/// Which models decide. A policy that is left without one follows its plain rule.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Trusted {
    #[default]
    AllModels,
    /// Those in the user's folder, and no embedded one.
    GivenModels,
    NoModel,
}

/// In which order a search tries a function's actions.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Order {
    /// By what each is expected to gain, which every result corrects.
    #[default]
    Learned,
    /// One at a time, by the model's scores.
    Greedy,
    Random,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    /// `None` turns on all that apply.
    policies: Option<Vec<String>>,
    pub effort: Effort,
    pub goal: Goal,
    /// A link that measures its image takes the compressed size.
    pub minimises_compressed: bool,
    /// What the search of a link has saved.
    pub plan: Option<PathBuf>,
    budget: Option<u32>,
    /// The policy whose every action is measured, for the log alone.
    pub survey: Option<&'static str>,
    /// The object is only measured. So no trial looks for new needs, and a search tries only what a
    /// model can learn.
    pub is_for_training: bool,
    pub models: Option<PathBuf>,
    pub log: Option<PathBuf>,
    /// The folder for device and NUMA advice.
    pub advice: Option<PathBuf>,
    pub machine: Option<PathBuf>,
    /// A table from `auspex sweep`, or what the runs of a recording build wrote.
    pub profile: Option<PathBuf>,
    /// The program is to record its parallel regions in this folder.
    pub record: Option<PathBuf>,
    /// Whether floating-point reductions may add in another order.
    pub reassociate: bool,
    /// Whether `device` may run `target` regions on the host, and not only advise.
    pub applies_device: bool,
    pub max_frame_growth: Option<u64>,
    pub trusted: Trusted,
    pub order: Order,
    /// The temperature at which decisions are drawn from their scores.
    pub explore: Option<f32>,
    pub seed: u64,
    pub replay: Option<PathBuf>,
    disabled: Vec<String>,
    pub excluded_functions: patterns::Functions,
    pub excluded_files: patterns::Files,
    pub verify_ir: bool,
    /// The text of each setting that was given, by its name.
    pub given: BTreeMap<String, String>,
}

pub fn names() -> Vec<&'static str> {
    SETTINGS.iter().map(|(name, _)| *name).collect()
}

pub fn role(setting: &str) -> Result<Role> {
    let row = SETTINGS.iter().find(|(name, _)| *name == setting);
    let unknown = || format!("unknown setting '{setting}'; expected one of {}", names().join(", "));
    row.map(|(_, role)| *role).with_context(unknown)
}

/// The environment variables that the plugin reads.
pub fn variables() -> impl Iterator<Item = String> {
    names().into_iter().map(variable)
}

pub fn variable(setting: &str) -> String {
    format!("AUSPEX_{}", setting.to_uppercase().replace('-', "_"))
}

impl Settings {
    pub fn from_environment() -> Result<Settings> {
        let mut settings = Settings::default();
        for (name, variable) in names().into_iter().zip(variables()) {
            if let Some(value) = std::env::var_os(&variable).filter(|value| !value.is_empty()) {
                settings.set(name, &value).context(variable)?;
            }
        }
        Ok(settings)
    }

    /// Overrides settings from `name=value;name=value`, as in `auspex-inline<log=logs>`.
    pub fn with_parameters(mut self, parameters: &str) -> Result<Settings> {
        for parameter in parameters.split(';').filter(|parameter| !parameter.is_empty()) {
            let context = || format!("pass parameter '{}'", on_one_line(parameter));
            let pair = parameter.split_once('=').filter(|(_, value)| !value.is_empty());
            let (name, value) = pair.context("expected name=value").with_context(context)?;
            self.set(name, value.as_ref()).with_context(context)?;
        }
        Ok(self)
    }

    pub fn enables(&self, policy: &str) -> bool {
        self.lists(policy)
            || (Policy::named(policy).is_some_and(Policy::serves_goal) && self.enables_size())
    }

    /// Whether it is on in its own right, and not only because another policy relies on it.
    pub fn lists(&self, policy: &str) -> bool {
        self.policies.as_ref().is_none_or(|names| names.iter().any(|name| name == policy))
    }

    pub fn scales(&self) -> Scales {
        Scales::of(self.goal)
    }

    pub fn enables_size(&self) -> bool {
        Policy::for_size().any(|policy| self.enables(policy.name))
    }

    /// Whether the user listed it, rather than leaving all policies on.
    pub fn names(&self, policy: &str) -> bool {
        self.policies.is_some() && self.lists(policy)
    }

    /// A link can promise to beat stock, or repeat a plan, only if it is given stock's bitcode.
    pub fn leaves_all_to_the_link(&self) -> bool {
        self.effort != Effort::Predict || self.plan.is_some()
    }

    /// The work that a search may do, in stock compiles.
    pub fn budget(&self) -> u32 {
        self.budget.unwrap_or(DEFAULT_BUDGET)
    }

    /// A search then leaves out those trials of `verify` that it can do without.
    pub fn is_budget_short(&self) -> bool {
        self.budget() < 8
    }

    /// `action` is the name of an action or of a kind of action.
    pub fn allows(&self, action: &str) -> bool {
        !self.disabled.iter().any(|name| name == action)
    }

    pub(crate) fn set(&mut self, name: &str, value: &OsStr) -> Result<()> {
        self.read(name, value).map_err(|error| anyhow!(on_one_line(&format!("{error:#}"))))
    }

    fn read(&mut self, name: &str, value: &OsStr) -> Result<()> {
        role(name)?;
        let text = value.to_string_lossy();
        let text = text.trim_start_matches('\u{feff}').trim();
        match name {
            "policies" => {
                let known = Vec::from_iter(POLICIES.iter().map(|policy| policy.name));
                self.policies = Some(list(text, "policy", &known)?);
            }
            "effort" => {
                self.effort = match text {
                    "predict" => Effort::Predict,
                    "verify" => Effort::Verify,
                    "search" => Effort::Search,
                    _ => bail!("unknown effort '{text}'; expected predict, verify or search"),
                }
            }
            "goal" => {
                self.goal = match text {
                    "small" => Goal::Small,
                    "smallest" => Goal::Smallest,
                    "balanced" => Goal::Balanced,
                    _ => bail!("unknown goal '{text}'; expected small, smallest or balanced"),
                }
            }
            "minimise" => {
                let is_known = matches!(text, "bytes" | "compressed");
                ensure!(is_known, "cannot minimise '{text}'; expected bytes or compressed");
                self.minimises_compressed = text == "compressed";
            }
            "plan" => self.plan = Some(value.into()),
            "models" => self.models = Some(value.into()),
            "log" => self.log = Some(value.into()),
            "advice" => self.advice = Some(value.into()),
            "machine" => self.machine = Some(value.into()),
            "profile" => self.profile = Some(value.into()),
            "record" => self.record = Some(value.into()),
            "reassociate" => self.reassociate = switch(text)?,
            "device" => {
                let is_known = matches!(text, "advise" | "apply");
                ensure!(is_known, "unknown mode '{text}'; expected advise or apply");
                self.applies_device = text == "apply";
            }
            "max-frame-growth" => {
                let bytes = text.parse().ok();
                self.max_frame_growth =
                    Some(bytes.with_context(|| format!("'{text}' is not a number of bytes"))?);
            }
            "decider" => {
                self.trusted = match text {
                    "model" => Trusted::AllModels,
                    "given" => Trusted::GivenModels,
                    "stock" => Trusted::NoModel,
                    _ => bail!("unknown decider '{text}'; expected model, given or stock"),
                }
            }
            "order" => {
                self.order = match text {
                    "learned" => Order::Learned,
                    "greedy" => Order::Greedy,
                    "random" => Order::Random,
                    _ => bail!("unknown order '{text}'; expected learned, greedy or random"),
                }
            }
            "explore" => {
                let temperature = text.parse().ok().filter(|value: &f32| *value > 0.0);
                self.explore = Some(
                    temperature
                        .with_context(|| format!("'{text}' is not a temperature above 0"))?,
                );
            }
            "seed" => {
                self.seed = text
                    .parse()
                    .ok()
                    .with_context(|| format!("'{text}' is not a whole number from 0 up"))?
            }
            "replay" => self.replay = Some(value.into()),
            "disable" => self.disabled = list(text, "action", &switches())?,
            "exclude" => self.excluded_functions = patterns::Functions::parse(text)?,
            "exclude-files" => self.excluded_files = patterns::Files::parse(text)?,
            "budget" => {
                let compiles = text.parse().ok().filter(|compiles| BUDGETS.contains(compiles));
                let (least, most) = BUDGETS.into_inner();
                self.budget = Some(compiles.with_context(|| {
                    format!("'{text}' is not a number of compiles from {least} to {most}")
                })?);
            }
            "survey" if text == FOR_TRAINING => self.is_for_training = true,
            "survey" => self.survey = Some(surveyed(text)?),
            "verify-ir" => self.verify_ir = switch(text)?,
            _ => unreachable!("the table of settings has '{name}'"),
        }
        self.given.insert(name.to_owned(), text.to_owned());
        Ok(())
    }
}

fn surveyed(text: &str) -> Result<&'static str> {
    let can_be = |policy: &&Policy| !matches!(policy.trainer, Trainer::Calls | Trainer::Placements);
    let known = Vec::from_iter(POLICIES.iter().filter(can_be).map(|policy| policy.name));
    known.iter().copied().find(|name| *name == text).with_context(|| {
        format!("cannot survey '{text}'; expected {} or {FOR_TRAINING}", known.join(", "))
    })
}

fn switch(text: &str) -> Result<bool> {
    ensure!(matches!(text, "0" | "1"), "expected 0 or 1, not '{text}'");
    Ok(text == "1")
}

/// What `AUSPEX_DISABLE` can name.
fn switches() -> Vec<&'static str> {
    let actions = POLICIES.iter().flat_map(|policy| policy.schema.actions).copied();
    let names: BTreeSet<&str> =
        actions.chain(crate::tune::ACTIONS.iter().map(|it| it.kind)).collect();
    names.into_iter().collect()
}

fn list(text: &str, kind: &str, known: &[&str]) -> Result<Vec<String>> {
    let text = lists::visible(text)?;
    let names: Vec<&str> = lists::words(&text).collect();
    if names == ["none"] {
        return Ok(Vec::new());
    }
    ensure!(!names.is_empty(), "the list names no {kind}; write none if that is meant");
    names
        .into_iter()
        .map(|name| {
            ensure!(
                known.contains(&name),
                "unknown {kind} '{name}'; expected a list of {}, or none alone",
                known.join(", ")
            );
            Ok(name.to_owned())
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(parameters: &str) -> Result<Settings> {
        Settings::default().with_parameters(parameters)
    }

    #[test]
    fn policies_are_on_unless_left_out() {
        let enabled = ["", "policies=tune, inline,", "policies=tune", "policies=none"]
            .map(|parameters| parse(parameters).unwrap().enables("inline"));
        assert_eq!(enabled, [true, true, false, false]);
        for list in ["tune inline", "\u{feff}tune\r\ninline\r\n", "'tune';'inline'"] {
            let mut settings = Settings::default();
            settings.set("policies", list.as_ref()).unwrap();
            assert_eq!(settings.policies.unwrap(), ["tune", "inline"]);
        }
    }

    #[test]
    fn every_setting_of_the_table_can_be_set() {
        for name in names() {
            let values = [
                "1", "8", "none", "verify", "stock", "tune", "smallest", "bytes", "greedy", "apply",
            ];
            assert!(values.iter().any(|value| parse(&format!("{name}={value}")).is_ok()), "{name}");
        }
    }

    #[test]
    fn a_bad_value_is_named() {
        for (parameters, named) in [
            ("policies=inline,inlin", "'inlin'"),
            ("policies=none,inline", "'none'"),
            ("policies=,", "names no policy"),
            ("effort=hard", "'hard'"),
            ("max-frame-growth=-1", "'-1'"),
            ("explore=NaN", "'NaN'"),
            ("decider=me", "'me'"),
            ("disable=recipes,lsr", "'lsr'"),
            ("budget=3", "from 4 to 10000"),
            ("exclude=f(int", "'f(int'"),
            ("colour=red", "'colour'"),
            ("log", "name=value"),
        ] {
            let message = format!("{:#}", parse(parameters).unwrap_err());
            assert!(message.contains(named), "{message}");
        }
    }
}
