//! Given decisions. A log is a valid replay file, and so is any subset of its lines.

use crate::log::{Action, Decision, Log, check_version, numbered_lines};
use crate::regalloc::{ADVISE_RANGES, Advice, ECHO_RUNS, NamedAdvice};
use crate::schema::Schema;
use crate::tune;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;

/// Names a place of choice in a way that stays the same from one compile to the next.
#[derive(Clone, Copy)]
pub enum Site<'a> {
    Call { caller: &'a str, callee: &'a str, ordinal: u32 },
    Action { function: &'a str, action: &'a str },
}

/// One line of a replay file. Without `caller` or `ordinal`, it matches any.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Given {
    pub caller: Option<String>,
    pub callee: String,
    pub ordinal: Option<u32>,
    pub decision: bool,
}

/// A line about an action. Without `function`, it matches any.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GivenAction {
    pub function: Option<String>,
    pub action: String,
    pub decision: bool,
}

impl Given {
    /// The line that gives `decision` to this very call.
    pub fn at(site: &Decision, decision: bool) -> Given {
        let (caller, callee) = (Some(site.caller.clone()), site.callee.clone());
        Given { caller, callee, ordinal: Some(site.ordinal), decision }
    }
}

#[derive(Clone, Default)]
pub struct Replay {
    calls: BTreeMap<(Option<String>, String, Option<u32>), bool>,
    actions: BTreeMap<(Option<String>, String), bool>,
    advice: BTreeMap<Option<String>, Advice>,
}

impl Replay {
    pub fn read(path: &Path) -> Result<Replay> {
        let read = || Replay::parse(&std::fs::read_to_string(path)?);
        read().with_context(|| format!("cannot replay '{}'", path.display()))
    }

    /// A log in a folder of logs, which has to be whole.
    pub fn read_log(path: &Path, schema: &Schema) -> Result<Replay> {
        let replay = Replay::read(path)?;
        Log::<serde_json::Value>::read(path, schema).map(|_| replay)
    }

    pub fn parse(text: &str) -> Result<Replay> {
        let mut replay = Replay::default();
        for (number, line) in numbered_lines(text) {
            if !check_version(line)? {
                replay.add_line(line).with_context(|| format!("line {number}"))?;
            }
        }
        Ok(replay)
    }

    fn add_line(&mut self, line: &str) -> Result<()> {
        let line: serde_json::Value = serde_json::from_str(line)?;
        if line.get("action").is_some() {
            let advice = Option::<NamedAdvice>::deserialize(&line["advice"]).context("'advice'")?;
            let given: GivenAction = serde_json::from_value(line)?;
            self.advice.extend(advice.map(|named| (given.function.clone(), Advice::of(&named))));
            self.add_action(given);
        } else if line.get("heat").is_none() {
            self.add_call(serde_json::from_value(line)?);
        }
        Ok(())
    }

    pub fn of(calls: Vec<Given>, actions: Vec<GivenAction>) -> Replay {
        let mut replay = Replay::default();
        calls.into_iter().for_each(|line| replay.add_call(line));
        actions.into_iter().for_each(|line| replay.add_action(line));
        replay
    }

    pub fn declining(schema: &Schema) -> Replay {
        let declined = schema.actions.iter().map(|&action| ((None, action.into()), false));
        Replay { actions: declined.collect(), ..Replay::default() }
    }

    /// In a fixed order.
    pub fn lines(&self) -> (Vec<Given>, Vec<GivenAction>) {
        let Replay { calls, actions, .. } = self.clone();
        let call =
            |((caller, callee, ordinal), decision)| Given { caller, callee, ordinal, decision };
        let action = |((function, action), decision)| GivenAction { function, action, decision };
        (calls.into_iter().map(call).collect(), actions.into_iter().map(action).collect())
    }

    pub fn give(&mut self, function: &str, action: &str, decision: bool) {
        self.actions.insert((Some(function.into()), action.into()), decision);
    }

    pub fn decline_everywhere(&mut self, action: &str) {
        self.actions.insert((None, action.into()), false);
    }

    pub fn advise(&mut self, function: &str, advice: Advice) {
        self.give(function, ADVISE_RANGES, true);
        self.advice.insert(Some(function.into()), advice);
    }

    pub fn advice(&self, function: &str) -> Option<Advice> {
        self.advice.get(&Some(function.into())).or(self.advice.get(&None)).copied()
    }

    /// Gives each call the opposite of its decision.
    pub fn flip_calls(&mut self, sites: &[&Decision]) {
        sites.iter().for_each(|site| self.add_call(Given::at(site, !site.decision)));
    }

    pub fn flip(&mut self, sites: &[&Action]) {
        sites.iter().for_each(|site| self.give(&site.function, &site.action, !site.decision));
    }

    /// Declines the actions that tie the sizes of functions together.
    pub fn untie(&mut self) {
        self.decline_everywhere(ECHO_RUNS);
        for action in tune::ACTIONS.iter().filter(|action| action.ties_functions()) {
            self.give(tune::WHOLE_MODULE, action.name, false);
        }
    }

    pub fn add_call(&mut self, given: Given) {
        self.calls.insert((given.caller, given.callee, given.ordinal), given.decision);
    }

    pub fn add_action(&mut self, given: GivenAction) {
        self.actions.insert((given.function, given.action), given.decision);
    }

    /// The decision of the most specific line that matches.
    pub fn decision(&self, site: Site) -> Option<bool> {
        match site {
            _ if self.calls.is_empty() && self.actions.is_empty() => None,
            Site::Call { caller, callee, ordinal } => {
                let (caller, ordinal) = (Some(caller), Some(ordinal));
                let patterns = [(caller, ordinal), (caller, None), (None, ordinal), (None, None)];
                patterns.into_iter().find_map(|(caller, ordinal)| {
                    self.calls.get(&(caller.map(Into::into), callee.into(), ordinal)).copied()
                })
            }
            Site::Action { function, action } => {
                [Some(function), None].into_iter().find_map(|function| {
                    self.actions.get(&(function.map(Into::into), action.into())).copied()
                })
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_specific_line_wins() {
        let text = "\u{feff}{\"caller\":\"f\",\"callee\":\"g\",\"ordinal\":1,\"decision\":true}\r\n\r\n\
            {\"caller\":\"f\",\"callee\":\"g\",\"decision\":false}\r\n{\"callee\":\"g\",\"decision\":true}";
        let replay = Replay::parse(text).unwrap();
        let decisions = [("f", "g", 1), ("f", "g", 0), ("h", "g", 0), ("f", "h", 0)].map(
            |(caller, callee, ordinal)| replay.decision(Site::Call { caller, callee, ordinal }),
        );
        assert_eq!(decisions, [Some(true), Some(false), Some(true), None]);
    }

    #[test]
    fn an_action_is_not_mistaken_for_a_call() {
        let text = r#"{"action":"outline","decision":true}
            {"function":"f","action":"outline","decision":false}"#;
        let replay = Replay::parse(text).unwrap();
        assert_eq!(
            ["f", "g"]
                .map(|function| replay.decision(Site::Action { function, action: "outline" })),
            [Some(false), Some(true)]
        );
        assert_eq!(
            replay.decision(Site::Call { caller: "f", callee: "outline", ordinal: 0 }),
            None
        );
    }

    #[test]
    fn a_bad_line_is_named() {
        let error = Replay::parse("\n{\"callee\":\"g\"}").err().unwrap();
        assert!(format!("{error:#}").starts_with("line 2: missing field `decision`"));
    }
}
