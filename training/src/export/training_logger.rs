//! Writes rows as `llvm::Logger` does: lines of JSON, each followed by any tensors as raw bytes.

use super::columns::{Column, Kind, Layout};
use super::features::Features;
use super::rows::Row;
use super::{Batch, description};
use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::io::Write;

#[derive(Serialize)]
struct Header<'a> {
    features: Vec<&'a Spec>,
    #[serde(skip_serializing_if = "Option::is_none")]
    score: Option<&'a Spec>,
    /// MLGO's readers ignore keys that they do not know.
    auspex: Value,
}

#[derive(Serialize)]
struct Spec {
    name: String,
    r#type: &'static str,
    port: u8,
    shape: [u8; 1],
}

/// One number of each observation.
struct Tensor {
    spec: Spec,
    /// The bits of its value, whichever its type.
    bits: Box<dyn Fn(&Row) -> i64>,
}

impl Tensor {
    fn integer(name: impl Into<String>, value: impl Fn(&Row) -> i64 + 'static) -> Tensor {
        let spec = Spec { name: name.into(), r#type: "int64_t", port: 0, shape: [1] };
        Tensor { spec, bits: Box::new(value) }
    }

    fn real(name: String, value: impl Fn(&Row) -> f64 + 'static) -> Tensor {
        let tensor = Tensor::integer(name, move |row| value(row).to_bits() as i64);
        Tensor { spec: Spec { r#type: "double", ..tensor.spec }, ..tensor }
    }
}

/// Returns the number of observations. As in MLGO, what a rule settles before features is none.
pub fn write(
    layout: &Layout,
    features: &Features,
    batches: impl Iterator<Item = Result<Batch>>,
    mut out: impl Write,
) -> Result<usize> {
    let (tensors, reward) = (tensors(layout, features), reward(layout));
    let header = Header {
        features: tensors.iter().map(|tensor| &tensor.spec).collect(),
        score: reward.as_ref().map(|tensor| &tensor.spec),
        auspex: description(layout, features),
    };
    writeln!(out, "{}", serde_json::to_string(&header)?)?;
    let mut counts: HashMap<String, usize> = HashMap::new();
    for batch in batches {
        let Batch { name, mut rows } = batch?;
        rows.retain(|row| row.features.is_some());
        if rows.is_empty() {
            continue;
        }
        writeln!(out, "{}", json!({ "context": name }))?;
        let count = counts.entry(name).or_default();
        for row in &rows {
            write_event(&mut out, json!({ "observation": count }), &tensors, row)?;
            if reward.is_some() {
                write_event(&mut out, json!({ "outcome": count }), reward.as_slice(), row)?;
            }
            *count += 1;
        }
    }
    Ok(counts.values().sum())
}

fn write_event(out: &mut impl Write, event: Value, tensors: &[Tensor], row: &Row) -> Result<()> {
    writeln!(out, "{event}")?;
    tensors.iter().try_for_each(|tensor| out.write_all(&(tensor.bits)(row).to_ne_bytes()))?;
    Ok(writeln!(out)?)
}

fn tensors(layout: &Layout, features: &Features) -> Vec<Tensor> {
    let feature = |(index, name): (usize, &String)| {
        Tensor::integer(name, move |row| row.feature(index).unwrap_or(0).into())
    };
    let mut tensors = Vec::from_iter(features.names.iter().enumerate().map(feature));
    for (index, name) in features.names.iter().enumerate() {
        if features.partial.contains(name) {
            let name = format!("auspex_has_feature_{name}");
            tensors.push(Tensor::integer(name, move |row| row.feature(index).is_some().into()));
        }
    }
    // Places are left out, so that no learner can depend on `-g`.
    for (at, column) in layout.columns().enumerate().filter(|(_, it)| !it.key.starts_with("at/")) {
        let name = tensor_name(layout, column);
        tensors.push(match column.kind {
            Kind::Flag => Tensor::integer(name, move |row| (row.cells[at] == true).into()),
            Kind::Integer => Tensor::integer(name, move |row| row.cells[at].as_i64().unwrap_or(0)),
            Kind::Real => Tensor::real(name, move |row| row.cells[at].as_f64().unwrap_or(0.0)),
            Kind::Text if column.key == "action" => {
                let actions = layout.schema.actions;
                let index = move |row: &Row| actions.iter().position(|&it| row.cells[at] == it);
                Tensor::integer(name, move |row| index(row).expect("it was checked") as i64)
            }
            Kind::Text | Kind::Json => continue,
        });
        if column.is_optional {
            let name = format!("auspex_has_{}", column.name());
            tensors.push(Tensor::integer(name, move |row| (!row.cells[at].is_null()).into()));
        }
    }
    tensors
}

/// MLGO's name where it has one. The prefix keeps the others apart from features.
fn tensor_name(layout: &Layout, column: &Column) -> String {
    match (layout.schema.policy, column.key) {
        ("inline", "stock") => "inlining_default".to_owned(),
        ("inline", "decision") => "inlining_decision".to_owned(),
        _ => format!("auspex_{}", column.name()),
    }
}

/// As in MLGO, the bytes that a decision added: none unless it was taken and measured.
fn reward(layout: &Layout) -> Option<Tensor> {
    let (decision, saved) = (layout.position("decision")?, layout.position("saved")?);
    Some(Tensor::integer("delta_size", move |row| {
        let saved = row.cells[saved].as_i64().filter(|_| row.cells[decision] == true);
        saved.unwrap_or(0).saturating_neg()
    }))
}
