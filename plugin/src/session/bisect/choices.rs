//! Describes each kind of departure from stock to a bisection.

use auspex_llvm::{Function, Instruction, Value};
use auspex_policy::bisect::{Remedy, Step, stable_name};
use auspex_policy::replay::{Given, GivenAction};
use auspex_policy::tune;
use serde_json::{Value as Json, json};

/// A departure from stock that a policy is about to make.
pub struct Choice<'ir> {
    pub(super) step: Step,
    /// An instruction or a function. `None` stands for the module.
    pub(super) site: Option<Value<'ir>>,
    /// Tells it from the others in its function.
    pub(super) name: String,
    pub(super) text: String,
    pub(super) remedy: Remedy,
    pub(super) replay: Option<Json>,
}

pub fn name_of(function: Function) -> String {
    stable_name(&function.display_name()).to_owned()
}

fn excluding<'ir>(functions: impl IntoIterator<Item = Function<'ir>>) -> Remedy {
    let names: std::collections::BTreeSet<String> = functions.into_iter().map(name_of).collect();
    Remedy::Exclude(names.into_iter().collect())
}

fn quoted(remedy: &Remedy) -> String {
    match remedy {
        Remedy::Exclude(names) => format!("'{}'", names.join("', '")),
        Remedy::Disable(_) => "the module".to_owned(),
    }
}

fn replay_action(function: &str, action: &str) -> Option<Json> {
    let (function, action) = (Some(function.to_owned()), action.to_owned());
    Some(json!(GivenAction { function, action, decision: true }))
}

/// `ordinal` counts the caller's earlier calls to `callee`.
pub fn call<'ir>(
    step: Step,
    call: Instruction<'ir>,
    callee: Function<'ir>,
    ordinal: u32,
    inlines: bool,
) -> Choice<'ir> {
    let (caller_name, callee_name) = (name_of(call.function()), name_of(callee));
    let (done, stock) = if inlines { ("is", "keeps the call") } else { ("is not", "inlines it") };
    let which = if ordinal > 0 { format!(" at call {}", ordinal + 1) } else { String::new() };
    let given = Given {
        caller: Some(call.function().display_name().into()),
        callee: callee.display_name().into(),
        ordinal: None,
        decision: inlines,
    };
    Choice {
        step,
        site: Some(*call),
        name: format!("{callee_name}#{ordinal}"),
        text: format!(
            "'{callee_name}' {done} inlined into '{caller_name}'{which}, where stock {stock}"
        ),
        remedy: excluding([callee]),
        replay: Some(json!(given)),
    }
}

/// An action of `tune`, for a function or else for the module.
pub fn action<'ir>(step: Step, function: Option<Function<'ir>>, action: &str) -> Choice<'ir> {
    let remedy = function.map_or(Remedy::Disable(action.into()), |it| excluding([it]));
    // Some actions are chosen for the module, and only asked about for each function.
    let is_shared = tune::Set::named([action]).actions().any(|it| it.scope == tune::Scope::Module);
    let holder = function.filter(|_| !is_shared).map(Function::display_name);
    Choice {
        step,
        site: function.as_deref().copied(),
        name: action.into(),
        text: format!("{} gets {action}", quoted(&remedy)),
        remedy,
        replay: replay_action(&holder.unwrap_or_default(), action),
    }
}

/// `site` is its name in logs.
pub fn speed<'ir>(function: Function<'ir>, site: &str, action: &str) -> Choice<'ir> {
    let callee = site.split_once(" > ").and_then(|(_, call)| call.rsplit_once(" #"));
    let call = callee.map(|(callee, ordinal)| format!(" at '{}' #{ordinal}", stable_name(callee)));
    let name = action.to_owned() + &call.unwrap_or_default();
    Choice {
        step: Step::Speed,
        site: Some(*function),
        text: format!("'{}' gets {name}", name_of(function)),
        name,
        remedy: excluding([function]),
        replay: replay_action(site, action),
    }
}

pub fn merge<'ir>(members: &[Function<'ir>], action: &str) -> Choice<'ir> {
    let remedy = excluding(members.iter().copied());
    Choice {
        step: Step::Merge,
        site: Some(*members[0]),
        name: action.into(),
        text: format!("{} are merged ({action})", quoted(&remedy)),
        remedy,
        replay: replay_action(&members[0].display_name(), action),
    }
}

/// `start` begins the first of the runs, at `position` in its function. `site` is its name in logs.
pub fn outline<'ir>(
    start: Instruction<'ir>,
    position: usize,
    site: &str,
    hosts: impl Iterator<Item = Function<'ir>>,
) -> Choice<'ir> {
    let remedy = excluding(hosts);
    Choice {
        step: Step::Merge,
        site: Some(*start),
        name: format!("outline#{position}"),
        text: format!("a run of instructions is outlined from {}", quoted(&remedy)),
        remedy,
        replay: replay_action(site, "outline"),
    }
}

pub fn table<'ir>(reader: Function<'ir>, table: &str, text: &str) -> Choice<'ir> {
    Choice {
        step: Step::Merge,
        site: Some(*reader),
        name: format!("table {}", stable_name(table)),
        text: format!("{text}, which '{}' reads", name_of(reader)),
        remedy: excluding([reader]),
        replay: None,
    }
}

/// `region` ends in `#ORDINAL`.
pub fn region<'ir>(fork: Instruction<'ir>, region: &str, plan: &str) -> Choice<'ir> {
    Choice {
        step: Step::Openmp,
        site: Some(*fork),
        name: format!("region#{}", region.rsplit('#').next().unwrap_or_default()),
        text: format!("a parallel region of '{}' runs so: {plan}", name_of(fork.function())),
        remedy: excluding([fork.function()]),
        replay: None,
    }
}
