//! What every task prints and writes at its end, whether or not the server lasted.

use super::findings::Findings;
use super::options::ClientOptions;
use anyhow::{Result, bail, ensure};
use auspex_policy::files::{back_up_unless_marked, write_whole};
use auspex_training::llm::client::Outcome;
use auspex_training::llm::dataset::Written;
use auspex_training::llm::questions::{Coverage, Task};
use auspex_training::table::{self, plain};
use serde_json::json;
use std::io::Write;
use std::path::Path;

const VERSION: u32 = 1;

pub fn finish<T: Task>(
    outcome: &Outcome<impl Findings>,
    output: &Path,
    options: &ClientOptions,
) -> Result<()> {
    let Outcome { coverage, requests, findings } = outcome;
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
    let file = output.join(format!("{}.json", T::NAME));
    back_up_unless_marked(&file, &format!(r#""task": "{}""#, T::NAME))?;
    write_whole(&file, json.as_bytes())?;

    print_skipped(coverage);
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
    ensure!(*questions > 0, "nothing was asked: {}", why_empty(coverage, T::NEEDS));
    Ok(())
}

pub fn list_dataset(files: &[Written], is_json: bool) -> Result<()> {
    files.iter().for_each(|written| print_skipped(&written.coverage));
    let has_pairs = files.iter().any(|written| written.pairs > 0);
    ensure!(has_pairs, "found no pair: {}", why_empty(&files[0].coverage, " and suits a task"));
    let row = |Written { file, pairs, coverage }: &Written| {
        [file.clone(), pairs.to_string(), coverage.too_large.to_string()]
    };
    let text = match is_json {
        true => format!("{:#}\n", json!({"version": VERSION, "task": "dataset", "files": files})),
        false => table::with_header(&["File", "Pairs", "Too large"], files.iter().map(row)),
    };
    Ok(std::io::stdout().write_all(text.as_bytes())?)
}

fn print_skipped(coverage: &Coverage) {
    for (name, reason) in &coverage.skipped {
        eprintln!("skipped {}: {}", plain(name), plain(reason));
    }
}

fn why_empty(coverage: &Coverage, needs: &str) -> String {
    match (coverage.too_large, coverage.skipped.len()) {
        (0, 0) => format!("no selected function is compiled with -Oz or -Os{needs}"),
        (0, _) => "the compiler failed on all that was selected".into(),
        _ => "no function fits the context: see --context and --max-tokens".into(),
    }
}
