//! Reads a log into rows that each stand alone.

use super::columns::{Column, Kind, Layout};
use super::features::Features;
use anyhow::{Context, Result, ensure};
use auspex_policy::log::Log;
use auspex_policy::signature::places;
use serde_json::{Map, Value};
use std::path::Path;

/// What `tune` and `merge` write only on the first line of a function or a group.
const SHARED_KEYS: [&str; 4] = ["features", "predicted_bytes", "bytes", "at"];

pub struct Row {
    /// One for each column, of that column's kind, or null.
    pub cells: Vec<Value>,
    /// Each is absent where the log does not name it.
    pub features: Option<Vec<Option<i32>>>,
}

impl Row {
    pub fn feature(&self, index: usize) -> Option<i32> {
        self.features.as_ref()?[index]
    }
}

/// Leaves out the actions that no longer exist.
pub fn read(layout: &Layout, features: &Features, path: &Path, name: &str) -> Result<Vec<Row>> {
    let names = Vec::from_iter(features.names.iter().map(String::as_str));
    let Log { header, decisions } =
        Log::<Map<String, Value>>::read_with(path, layout.schema, &names)?;
    let origin = [("log", name), ("module", &header.module), ("phase", &header.phase)];
    let logged = places(&names, &header.features);
    let (mut rows, mut previous) = (Vec::new(), Value::Null);
    for (number, mut line) in (1..).zip(decisions) {
        line.extend(origin.map(|(key, value)| (key.to_owned(), value.into())));
        let is_same_site = line.get("function").is_some_and(|it| *it == previous["function"]);
        if is_same_site && !line.contains_key("features") {
            for key in SHARED_KEYS {
                line.entry(key).or_insert(previous[key].take());
            }
        }
        previous = Value::Object(line);
        if previous["action"].as_str().is_some_and(|it| !layout.schema.actions.contains(&it)) {
            continue;
        }
        rows.push(row(layout, &previous, &logged).with_context(|| {
            format!("cannot read the log '{}': decision {number}", path.display())
        })?);
    }
    Ok(rows)
}

fn row(layout: &Layout, line: &Value, logged: &[Option<usize>]) -> Result<Row> {
    let features: Option<Vec<i32>> =
        serde::Deserialize::deserialize(&line["features"]).context("'features'")?;
    let expected = logged.len();
    let found = features.as_ref().map_or(expected, Vec::len);
    ensure!(found == expected, "it has {found} features, not {expected}");
    let cells = layout.columns().map(|column| cell(column, line)).collect::<Result<_>>()?;
    let known = |(value, place): (i32, &Option<usize>)| place.and(Some(value));
    let features = features.map(|all| all.into_iter().zip(logged).map(known).collect());
    Ok(Row { cells, features })
}

fn cell(column: &Column, line: &Value) -> Result<Value> {
    let Column { key, kind, is_optional } = *column;
    let value = key.split('/').fold(line, |object, key| &object[key]);
    if value.is_null() {
        ensure!(is_optional, "it has no '{key}'");
        return Ok(Value::Null);
    }
    let (is_of_kind, expected) = match kind {
        Kind::Text => (value.is_string(), "text"),
        Kind::Flag => (value.is_boolean(), "true or false"),
        Kind::Integer => (value.is_i64(), "an integer"),
        Kind::Real => (value.is_number(), "a number"),
        Kind::Json => return Ok(value.to_string().into()),
    };
    ensure!(is_of_kind, "'{key}' is {value}, not {expected}");
    Ok(value.clone())
}
