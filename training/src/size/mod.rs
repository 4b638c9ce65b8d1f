//! What the size predictor says about a file, and how right it is on a corpus.

pub mod accuracy;

use crate::measure::{Compiler, Setup};
use anyhow::Result;
use auspex_policy::log::Action;
use auspex_policy::tune::SCHEMA;
use serde::Serialize;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;

#[derive(Clone, Copy, Serialize)]
pub struct Bytes {
    pub predicted: i64,
    pub measured: Option<i64>,
}

#[derive(Serialize)]
pub struct FunctionRow {
    pub function: String,
    pub instructions: i32,
    /// With no action taken.
    pub bytes: Bytes,
    /// After each action that is legal for it.
    pub after: BTreeMap<String, Bytes>,
}

impl FunctionRow {
    /// `survey` is from a compile under [`surveying`], or empty.
    fn all(log: &[Action], survey: &[Action]) -> Vec<FunctionRow> {
        let survey: HashMap<_, _> =
            survey.iter().map(|line| ((&*line.function, &*line.action), line)).collect();
        let row = |lines| {
            FunctionRow::of(lines, |line| survey.get(&(&*line.function, &*line.action)).copied())
        };
        log.chunk_by(|one, next| one.function == next.function).filter_map(row).collect()
    }

    fn of<'a>(
        lines: &'a [Action],
        surveyed: impl Fn(&'a Action) -> Option<&'a Action>,
    ) -> Option<FunctionRow> {
        let first = &lines[0];
        let bytes = Bytes {
            predicted: first.predicted_bytes? as i64,
            measured: surveyed(first).and_then(|line| line.bytes).map(|bytes| bytes as i64),
        };
        let after = |line: &'a Action| {
            let predicted = bytes.predicted - line.score?.round() as i64;
            let saved = surveyed(line).and_then(|line| line.saved);
            let measured = bytes.measured.zip(saved).map(|(bytes, saved)| bytes - i64::from(saved));
            Some((line.action.clone(), Bytes { predicted, measured }))
        };
        let mut features = SCHEMA.names.iter().zip(first.features.as_ref()?);
        Some(FunctionRow {
            function: first.function.clone(),
            instructions: *features.find(|(name, _)| **name == "instructions")?.1,
            bytes,
            after: lines.iter().filter_map(after).collect(),
        })
    }
}

/// With a model that takes no action, a survey measures each action on its own.
pub(crate) fn surveying(setup: &Setup) -> Setup {
    setup.clone().model(&SCHEMA, crate::make_model::constant(&SCHEMA, -1.0).to_onnx(&SCHEMA).into())
}

/// The functions of one file, which is compiled at `-Oz` with `flags`.
pub fn of_file(
    compiler: &Compiler,
    file: &Path,
    flags: &[String],
    setup: &Setup,
    is_measured: bool,
) -> Result<Vec<FunctionRow>> {
    let log = |setup: Setup| compiler.compile_file(file, flags, &setup.logged())?.actions(&SCHEMA);
    let survey = is_measured.then(|| log(surveying(setup).setting("AUSPEX_SURVEY", SCHEMA.policy)));
    Ok(FunctionRow::all(&log(setup.clone())?, &survey.transpose()?.unwrap_or_default()))
}
