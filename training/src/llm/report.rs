//! What every task prints and writes at its end, whether or not the server lasted.

use super::client::Client;
use super::questions::{Coverage, Examiner, Task};
use crate::table::{self, plain};
use anyhow::{Result, bail, ensure};
use auspex_policy::files::{back_up_unless_marked, write_whole};
use serde::Serialize;
use serde_json::json;
use std::io::Write;

pub const VERSION: u32 = 1;

pub trait Findings: Serialize {
    fn to_text(&self) -> String;
}

pub fn render<const COLUMNS: usize>(
    header: [&str; COLUMNS],
    rows: impl IntoIterator<Item = [String; COLUMNS]>,
) -> String {
    let rows = [header.map(String::from)].into_iter().chain(rows);
    table::render(&rows.map(Vec::from).collect::<Vec<_>>())
}

impl Coverage {
    pub fn print_skipped(&self) {
        for (name, reason) in &self.skipped {
            eprintln!("skipped {}: {}", plain(name), plain(reason));
        }
    }

    pub fn why_empty(&self, needs: &str) -> String {
        match (self.too_large, self.skipped.len()) {
            (0, 0) => format!("no selected function is compiled with -Oz or -Os{needs}"),
            (0, _) => "the compiler failed on all that was selected".into(),
            _ => "no function fits the context: see --context and --max-tokens".into(),
        }
    }
}

pub fn finish<T: Task>(examiner: &Examiner<T, Client>, findings: &impl Findings) -> Result<()> {
    let Examiner { coverage, respondent: Client { options, requests, .. }, .. } = examiner;
    let report = json!({
        "version": VERSION,
        "task": T::NAME,
        "model": options.model,
        "coverage": coverage,
        "requests": requests,
        "findings": findings,
    });
    let json = serde_json::to_string_pretty(&report)?;
    // JSON escapes only the ASCII controls, and a terminal obeys others too.
    let escape = |letter: char| match letter {
        '\u{7f}'..='\u{9f}' => format!("\\u{:04x}", letter as u32),
        _ => letter.to_string(),
    };
    let json = json.chars().map(escape).collect::<String>() + "\n";
    let file = examiner.options.output.join(format!("{}.json", T::NAME));
    back_up_unless_marked(&file, &format!(r#""task": "{}""#, T::NAME))?;
    write_whole(&file, json.as_bytes())?;

    coverage.print_skipped();
    let Coverage { functions, questions, too_large, unanswered, .. } = coverage;
    if options.json {
        std::io::stdout().write_all(json.as_bytes())?;
    } else if *questions > 0 {
        write!(
            std::io::stdout(),
            "{}: {functions} functions in {questions} questions; {too_large} too large, \
             {unanswered} unanswered. Requests: {} sent, {} remembered.\n\n{}",
            plain(&options.model),
            requests.sent,
            requests.remembered,
            findings.to_text()
        )?;
    }
    if let Some(last) = requests.failures.last() {
        let count = requests.failures.len();
        bail!(
            "{count} of the requests got no reply; a new run asks only for what is missing. The last: {last}"
        );
    }
    ensure!(*questions > 0, "nothing was asked: {}", coverage.why_empty(T::NEEDS));
    Ok(())
}
