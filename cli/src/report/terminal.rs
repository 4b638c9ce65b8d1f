//! The summary: a few tables that read well in a terminal, and are Markdown too.

use super::comparison::{Bytes, Comparison, NO_SYMBOL, Row, UNKNOWN_FILE};
use super::contents::Report;
use super::decisions::Decision;
use super::markdown::inert;
use super::names::{file_name, without_templates};
use super::regressions::Regression;
use super::side_by_side;
use auspex_policy::Policy;
use auspex_policy::log::Place;
use auspex_training::curve::Curve;
use auspex_training::table::{self, plain};

const NAME_LETTERS: usize = 56;
const MOST_SECTIONS: usize = 4;
const DRIVERS_SHOWN: usize = 3;
/// With these, a summary fits a comment on a pull request.
const MOST_NOTES: usize = 40;
const NOTE_LETTERS: usize = 600;
const CURVE_WIDTH: f64 = 30.0;

pub fn render(report: &Report, top: usize) -> String {
    let mut parts = Vec::new();
    if let Some(comparison) = report.comparison.as_ref().filter(|it| it.total.0.len() == 1) {
        parts.push(format!("{} has {} bytes.\n", text(&report.subject), comparison.total.auspex()));
        parts.extend(side_by_side::render(report, top));
        parts.extend(largest_of_one(comparison, top));
    } else if let Some(comparison) = &report.comparison {
        let verdict = side_by_side::verdict(report).map(|sentence| text(&sentence) + "\n");
        parts.push(headline(&report.subject, &comparison.total) + &verdict.unwrap_or_default());
        parts.extend(side_by_side::render(report, top));
        parts.extend(sizes(comparison, top));
        parts.push(hottest(comparison, top));
        parts.extend(regressions(report, comparison, top));
    }
    parts.extend([tallies(report), decisions(&report.decisions, top)]);
    let advice = report.advice.iter().map(|it| {
        let site = format!("{}: {}", position(&it.module, &it.at), short(&it.function));
        format!("{site}: {}: {}", it.policy, it.text)
    });
    parts.push(list("Advice", advice, top));
    parts.extend(report.training.iter().map(curve));
    let skipped = report.skipped.iter().map(|(file, reason)| format!("{file}: {reason}"));
    parts.push(list("Left out of both builds", skipped, MOST_NOTES));
    parts.push(list("Options", report.changes_in_words().into_iter(), MOST_NOTES));
    parts.push(list("Notes", report.notes.iter().cloned(), MOST_NOTES));
    parts.push(adoption(&report.adopt));
    parts.retain(|part| !part.is_empty());
    without_reordering(&parts.join("\n"))
}

/// Users' text, outside a table.
fn text(words: &str) -> String {
    plain(&inert(words))
}

/// Indented, which makes them a block of code that no line of theirs can end.
fn adoption(lines: &[String]) -> String {
    let block: String = lines.iter().map(|line| format!("    {}\n", plain(line))).collect();
    if block.is_empty() {
        block
    } else {
        format!("To adopt this build, with the arguments that you usually give:\n\n{block}")
    }
}

/// `plain` deals with control characters. These would reverse or break the rest of a line.
fn without_reordering(text: &str) -> String {
    let escape = |letter: char| match letter {
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
            letter.escape_unicode().to_string()
        }
        _ => letter.to_string(),
    };
    text.chars().map(escape).collect()
}

/// Both ends of a long name say more than its middle.
pub fn short(name: &str) -> String {
    let is_long = name.chars().count() > NAME_LETTERS;
    let name = if is_long { without_templates(name) } else { name.to_owned() };
    let letters: Vec<char> = name.chars().collect();
    if letters.len() <= NAME_LETTERS {
        return name;
    }
    let (head, tail) =
        (&letters[..NAME_LETTERS / 2], &letters[letters.len() - NAME_LETTERS / 2 + 1..]);
    head.iter().chain(&['…']).chain(tail).collect()
}

fn position(module: &str, at: &Option<Place>) -> String {
    at.as_ref().map_or_else(|| short(module), |at| format!("{}:{}", file_name(&at.file), at.line))
}

pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let header = header.iter().map(|&cell| cell.to_owned()).collect();
    let rows = [header]
        .into_iter()
        .chain(rows)
        .map(|row: Vec<String>| row.iter().map(|it| inert(it)).collect());
    let rows = Vec::from_iter(rows);
    if rows.len() == 1 { String::new() } else { table::render(&rows) }
}

fn list(title: &str, items: impl ExactSizeIterator<Item = String>, most: usize) -> String {
    let count = items.len();
    let cut = |item: String| match item.char_indices().nth(NOTE_LETTERS) {
        Some((end, _)) => format!("{}…", &item[..end]),
        None => item,
    };
    let lines: String = items.take(most).map(|item| format!("- {}\n", text(&cut(item)))).collect();
    match count {
        0 => String::new(),
        _ if count <= most => format!("{title}\n{lines}"),
        _ => format!("{title}\n{lines}- and {} more, in --html or --json\n", count - most),
    }
}

fn headline(subject: &str, total: &Bytes) -> String {
    let (change, share) = (total.change(), total.percent(total.change()).abs());
    let verdict = match change {
        0 => "the same size".to_owned(),
        ..0 => format!("{} bytes smaller ({share:.2}%)", -change),
        _ => format!("{change} bytes larger ({share:.2}%)"),
    };
    let (stock, auspex) = (total.baseline(), total.auspex());
    format!("{}\nStock has {stock} bytes and Auspex {auspex}: {verdict}.\n", text(subject))
}

/// Private symbols have namesakes, so each comes with its file.
pub fn label(name: &str, file: &str) -> String {
    match file {
        NO_SYMBOL | UNKNOWN_FILE => short(name),
        file => format!("{} in {}", short(name), short(file_name(file))),
    }
}

fn label_of(row: &Row) -> String {
    label(&row.name, &row.file)
}

/// For a report on one program.
fn largest_of_one(
    Comparison { sections, files, symbols, .. }: &Comparison,
    top: usize,
) -> [String; 3] {
    let of = |title: &str, rows: &mut dyn Iterator<Item = (String, &Bytes)>| {
        let mut rows = Vec::from_iter(rows);
        rows.sort_by_key(|(_, bytes)| std::cmp::Reverse(bytes.auspex()));
        table(
            &[title, "Bytes"],
            rows.into_iter().take(top).map(|(name, it)| vec![name, it.auspex().to_string()]),
        )
    };
    [
        of("Section", &mut sections.iter().map(|(name, bytes)| (short(name), bytes))),
        of("File", &mut files.iter().map(|(name, bytes)| (short(name), bytes))),
        of("Symbol", &mut symbols.iter().map(|row| (label_of(row), &row.bytes))),
    ]
}

fn size_row(name: String, bytes: &Bytes) -> Vec<String> {
    let change = format!("{:+}", bytes.change());
    vec![name, bytes.baseline().to_string(), bytes.auspex().to_string(), change]
}

type Changes<'a, Item> = Vec<(Item, &'a Bytes)>;

/// The largest changes, and the others, which are never just one.
fn split_largest<'a, Item>(
    rows: impl IntoIterator<Item = (Item, &'a Bytes)>,
    top: usize,
) -> (Changes<'a, Item>, Changes<'a, Item>) {
    let mut rows = Vec::from_iter(rows);
    rows.sort_by_key(|(_, bytes)| -bytes.change().abs());
    let others = rows.split_off(if rows.len() > top.saturating_add(1) { top } else { rows.len() });
    (rows, others)
}

/// The largest changes, and one row for all the others, so that each table adds up.
fn largest<'a, Item>(
    title: &str,
    rows: impl IntoIterator<Item = (Item, &'a Bytes)>,
    label: impl Fn(Item) -> String,
    top: usize,
) -> String {
    let (rows, others) = split_largest(rows, top);
    let mut sum = Bytes::default();
    others.iter().for_each(|(_, bytes)| sum.add(bytes));
    let rest = (!others.is_empty()).then(|| size_row(format!("{} others", others.len()), &sum));
    let rows = rows.into_iter().map(|(item, bytes)| size_row(label(item), bytes));
    table(&[title, "Stock", "Auspex", "Change"], rows.chain(rest))
}

fn sizes(comparison: &Comparison, top: usize) -> [String; 4] {
    let Comparison { total, policies, sections, files, symbols, .. } = comparison;
    let step = |(policy, change): (&String, i64)| {
        vec![policy.clone(), format!("{change:+}"), format!("{:+.2}%", total.percent(change))]
    };
    let steps = policies.iter().zip(total.by_policy()).filter(|_| policies.len() > 1).map(step);
    [
        table(&["Policy, added in turn", "Change", "Of stock"], steps),
        largest("Section", sections, |name| short(name), top.min(MOST_SECTIONS)),
        largest("File", files, |name| short(name), top),
        largest("Symbol", symbols.iter().map(|row| (row, &row.bytes)), label_of, top),
    ]
}

/// The functions that are expected to take the most time.
fn hottest(comparison: &Comparison, top: usize) -> String {
    let rows = comparison.symbols.iter().filter_map(|row| Some((row, row.heat.as_ref()?)));
    let mut rows = Vec::from_iter(rows.filter(|(_, it)| it.heat >= 1.0));
    rows.sort_by(|one, other| other.1.load.total_cmp(&one.1.load));
    let rows = rows.into_iter().take(top).map(|(row, it)| {
        [size_row(label_of(row), &row.bytes), vec![format!("{:.1}", it.heat), it.heat_by.clone()]]
            .concat()
    });
    table(&["Hottest", "Stock", "Auspex", "Change", "Heat", "By"], rows)
}

fn regressions(report: &Report, comparison: &Comparison, top: usize) -> [String; 2] {
    let unexplained = report.regressions.iter().filter(|regression| regression.net_bytes > 0);
    // Without logs there is nothing to add to a row of the table of symbols.
    let has_logs = report.tallies.contains_key("inline");
    let (shown, _) =
        split_largest(comparison.symbols.iter().map(|row| &row.bytes).enumerate(), top);
    let is_news = |it: &&Regression| has_logs || shown.iter().all(|(row, _)| *row != it.row);
    let rows = unexplained.clone().filter(is_news).take(top).map(|regression| {
        let row = &comparison.symbols[regression.row];
        let mut cells = size_row(label_of(row), &row.bytes);
        cells
            .extend([regression.absorbed_bytes.to_string(), format!("{:+}", regression.net_bytes)]);
        cells
    });
    let grown = report.regressions.len();
    let beyond = match has_logs {
        true => {
            format!(", {} of them by more than the callees that they absorbed", unexplained.count())
        }
        false => String::new(),
    };
    let title = if has_logs { "Regression" } else { "Other regression" };
    let table = table(&[title, "Stock", "Auspex", "Change", "Absorbed", "Net"], rows);
    [format!("Symbols that grew: {grown}{beyond}.\n"), table]
}

fn tallies(report: &Report) -> String {
    let rows = report.tallies.iter().map(|(policy, tally)| {
        let counts = [tally.decided, tally.taken, tally.overruled].map(|count| count.to_string());
        [policy.to_string()].into_iter().chain(counts).collect()
    });
    table(&["Decisions", "Made", "Taken", "Against stock or the rule"], rows)
}

/// Each policy's surest in turn, because their scores have different units.
fn decisions(all: &[Decision], top: usize) -> String {
    let mut departures: Vec<(usize, &Decision)> = Vec::new();
    for policy in Policy::for_size().map(|policy| policy.name) {
        let departs = |it: &&Decision| it.policy == policy && it.taken != it.usual;
        let mut own: Vec<&Decision> = all.iter().filter(departs).collect();
        let sureness = |decision: &Decision| decision.score.map_or(0.0, f32::abs);
        own.sort_by(|one, other| sureness(other).total_cmp(&sureness(one)));
        departures.extend(own.into_iter().enumerate());
    }
    departures.sort_by_key(|&(rank, _)| rank);
    let lines = departures.into_iter().map(|(_, decision)| describe(decision));
    list(
        "Surest decisions against stock or the rule, with each feature's effect on the score",
        lines,
        top,
    )
}

fn describe(decision: &Decision) -> String {
    let Decision { action, object, function, taken, by, .. } = decision;
    let (function, object) = (short(function), short(object));
    let deed = match (decision.callee.is_some(), taken) {
        (true, true) => format!("{object} inlined into {function}"),
        (true, false) => format!("{object} not inlined into {function}"),
        (false, true) => format!("{action} in {function}"),
        (false, false) => format!("{action} declined in {function}"),
    };
    let mut text = format!("{}: {deed}, by {by}", position(&decision.module, &decision.at));
    text.extend(decision.score.map(|score| format!(", score {score:+.1}")));
    let drivers = decision.attribution.iter().flat_map(|it| it.drivers.iter().take(DRIVERS_SHOWN));
    text.extend(drivers.map(|it| format!("; {}={} ({:+.1})", it.feature, it.value, it.effect)));
    text
}

fn curve(curve: &Curve) -> String {
    let title = format!("Training of {}: {}\n", text(&curve.policy), text(&curve.command));
    if curve.rounds.is_empty() {
        return title + "The starting model was not trained further.\n";
    }
    let saved = || curve.rounds.iter().map(|round| round.saved_percent);
    let (low, high) = (saved().fold(f64::MAX, f64::min), saved().fold(f64::MIN, f64::max));
    let rows = curve.rounds.iter().enumerate().map(|(number, round)| {
        let share = if high > low { (round.saved_percent - low) / (high - low) } else { 0.0 };
        let kept = if number == curve.kept { " kept" } else { "" };
        let point = format!("{number:2} {}●{kept}", "·".repeat((share * CURVE_WIDTH) as usize));
        vec![point, round.compiles.to_string(), format!("{:.2}%", round.saved_percent)]
    });
    title + "\n" + &table(&["Round", "Compiles", "Saved"], rows)
}
