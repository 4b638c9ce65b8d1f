//! Given decisions. A log is a valid replay file, and so is any subset of its lines.

use crate::log::{check_version, numbered_lines};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::path::Path;

/// Names a call site in a way that stays the same from one compile to the next.
#[derive(Clone, Copy)]
pub struct SiteName<'a> {
    pub caller: &'a str,
    pub callee: &'a str,
    pub ordinal: u32,
}

/// One line of a replay file. Without `caller` or `ordinal`, it matches any.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Given {
    pub caller: Option<String>,
    pub callee: String,
    pub ordinal: Option<u32>,
    pub decision: bool,
}

#[derive(Default)]
pub struct Replay(HashMap<(Option<String>, String, Option<u32>), bool>);

impl Replay {
    pub fn read(path: &Path) -> Result<Replay> {
        let read = || Replay::parse(&std::fs::read_to_string(path)?);
        read().with_context(|| format!("cannot replay '{}'", path.display()))
    }

    pub fn parse(text: &str) -> Result<Replay> {
        let mut replay = Replay::default();
        for (number, line) in numbered_lines(text) {
            if !check_version(line)? {
                let given: Given =
                    serde_json::from_str(line).with_context(|| format!("line {number}"))?;
                replay.0.insert((given.caller, given.callee, given.ordinal), given.decision);
            }
        }
        Ok(replay)
    }

    /// The decision of the most specific line that matches.
    pub fn decision(&self, site: SiteName) -> Option<bool> {
        let (caller, ordinal) = (Some(site.caller), Some(site.ordinal));
        let patterns = [(caller, ordinal), (caller, None), (None, ordinal), (None, None)];
        let find = |(caller, ordinal): (Option<&str>, _)| {
            self.0.get(&(caller.map(Into::into), site.callee.into(), ordinal))
        };
        patterns.into_iter().find_map(find).copied()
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
        let decisions = [("f", "g", 1), ("f", "g", 0), ("h", "g", 0), ("f", "h", 0)]
            .map(|(caller, callee, ordinal)| replay.decision(SiteName { caller, callee, ordinal }));
        assert_eq!(decisions, [Some(true), Some(false), Some(true), None]);
    }

    #[test]
    fn a_bad_line_is_named() {
        let error = Replay::parse("\n{\"callee\":\"g\"}").err().unwrap();
        assert!(format!("{error:#}").starts_with("line 2: missing field `decision`"));
    }
}
