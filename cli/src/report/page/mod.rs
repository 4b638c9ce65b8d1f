//! The report as one page that needs no other file.
//!
//! Users' text reaches the page only inside one block of JSON, and the scripts write it only as text.

use super::attribution::{self, Attribution};
use super::comparison::Row;
use super::contents::Report;
use super::decisions::{self, Decision};
use super::side_by_side;
use anyhow::Result;
use serde::Serialize;
use serde_json::json;
use std::collections::{BTreeMap, HashMap};

const SCRIPTS: &str = concat!(
    include_str!("text.js"),
    include_str!("data.js"),
    include_str!("table.js"),
    include_str!("treemap.js"),
    include_str!("charts.js"),
    include_str!("details.js"),
    include_str!("views.js"),
    include_str!("builds.js"),
    include_str!("main.js"),
);

pub fn render(report: &Report) -> Result<String> {
    let page = include_str!("page.html").replace("/* style */", include_str!("page.css"));
    let mut texts = Texts::default();
    let rows = report.comparison.iter().flat_map(|comparison| &comparison.symbols);
    let symbols: Vec<_> = rows.map(|row| pack_symbol(row, &mut texts)).collect();
    let decisions: Vec<_> =
        report.decisions.iter().map(|it| pack_decision(it, &mut texts)).collect();
    // With no `<`, nothing in it can end the block or start a comment.
    let data = serde_json::to_string(&(overview(report), &texts.all, symbols, decisions))?
        .replace('<', "\\u003c");
    Ok(format!(
        "{page}<script type=\"application/json\" id=\"data\">{data}</script>\n\
         <script>\n\"use strict\";\n{SCRIPTS}</script>\n"
    ))
}

/// All but the two long lists.
fn overview(report: &Report) -> serde_json::Value {
    let features =
        decisions::policies().map(|it| (it.name, [it.schema.names, it.schema.descriptions]));
    let regressions = report.regressions.iter().map(|it| (it.row, it.absorbed_bytes));
    let sizes = report.comparison.as_ref().map(|it| {
        json!({
            "total": it.total, "policies": it.policies,
            "classes": it.classes, "sections": it.sections, "files": it.files,
        })
    });
    let rival = report.own_compiler.as_ref();
    json!({
        "subject": report.subject, "sizes": sizes, "regressions": regressions.collect::<Vec<_>>(),
        "tallies": report.tallies, "advice": report.advice, "training": report.training,
        "exceeded": report.exceeded_limits, "notes": report.notes, "skipped": report.skipped,
        "images": report.images, "verdict": side_by_side::verdict(report), "rival": rival,
        "options": report.changes_in_words(), "adopt": report.adopt,
        "features": BTreeMap::from_iter(features), "method": attribution::METHOD,
    })
}

/// Each text once. Rows hold their numbers, which keeps a large program's page small.
#[derive(Default)]
struct Texts<'a> {
    all: Vec<&'a str>,
    numbers: HashMap<&'a str, usize>,
}

impl<'a> Texts<'a> {
    fn number(&mut self, text: &'a str) -> usize {
        *self.numbers.entry(text).or_insert_with(|| {
            self.all.push(text);
            self.all.len() - 1
        })
    }
}

/// In the order in which `data.js` unpacks it.
fn pack_symbol<'a>(row: &'a Row, texts: &mut Texts<'a>) -> impl Serialize + use<'a> {
    let words = [&row.name, &row.symbol, &row.file].map(|text| texts.number(text));
    let heat = row.heat.as_ref().map(|it| (hundredths(it.heat), texts.number(&it.heat_by)));
    (words, row.kind, &row.bytes.0, heat)
}

fn pack_decision<'a>(it: &'a Decision, texts: &mut Texts<'a>) -> impl Serialize + use<> {
    let (file, line) = it.at.as_ref().map_or(("", 0), |at| (&at.file, at.line));
    let code = it.code.as_deref().unwrap_or_default();
    let words = [it.policy, &it.action, &it.object, &it.function, &it.module, file, code, &it.by];
    (
        words.map(|text| texts.number(text)),
        it.row,
        line,
        u8::from(it.taken),
        u8::from(it.usual),
        it.score.map(hundredths),
        it.measured_bytes,
        it.attribution.as_ref().map(pack_attribution),
    )
}

fn pack_attribution(attribution: &Attribution) -> Vec<i32> {
    let drivers = attribution.drivers.iter();
    let drivers =
        drivers.flat_map(|it| [it.index as i32, it.value, it.typical_value, hundredths(it.effect)]);
    [attribution.typical_score, attribution.other_effects]
        .map(hundredths)
        .into_iter()
        .chain(drivers)
        .collect()
}

fn hundredths(score: f32) -> i32 {
    (100.0 * score).round() as i32
}
