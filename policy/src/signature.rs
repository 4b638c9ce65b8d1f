//! The names of what a model reads and answers, which let it outlive the schema it was made for.
//!
//! A model gets the features that it names, in its own order, and has no score for an action that it
//! does not name. So a feature or an action that changes its meaning must change its name.

use anyhow::{Result, bail, ensure};
use ndarray::{Array2, ArrayView2, Axis};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// What each released hash stood for, for files that carry no names. Rows are only ever added.
const RELEASED: &str = include_str!("../models/released.json");

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    /// Files hold it beside the names.
    #[serde(skip)]
    pub hash: String,
    pub policy: String,
    /// Of a fusion model, the facts.
    pub features: Vec<String>,
    pub outputs: Vec<String>,
    /// Those that the policy had. A model that lists none is asked about all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub actions: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub queries: Vec<String>,
    /// A hash of the way in which a fusion model sees a graph.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub views: String,
}

/// A stored model's signature beside today's.
pub struct Matching {
    pub stored: Signature,
    /// Where each of the model's features and queries is among today's.
    pub features: Vec<usize>,
    pub queries: Vec<usize>,
    /// Where each of today's outputs is among the model's.
    pub outputs: Vec<Option<usize>>,
}

impl Signature {
    pub fn released(hash: &str) -> Option<Signature> {
        let mut table: BTreeMap<&str, Signature> =
            serde_json::from_str(RELEASED).expect("the table is valid");
        table.remove(hash)
    }

    /// Fails if the model reads anything that `today` lacks.
    pub fn matched_to(self, today: &Signature) -> Result<Matching> {
        let policy = &today.policy;
        let retrain = format!("train it again with `auspex train {policy}`, without --from");
        for names in [&self.features, &self.queries, &self.outputs] {
            let mut seen = BTreeSet::new();
            if let Some(name) = names.iter().find(|&name| !seen.insert(name)) {
                bail!("it names '{name}' twice");
            }
        }
        let find = |own: &[String], known: &[String]| -> Result<Vec<usize>> {
            let place = |(place, name): (Option<usize>, _)| match place {
                Some(place) => Ok(place),
                None => bail!("it needs the feature '{name}', which no longer exists: {retrain}"),
            };
            places(own, known).into_iter().zip(own).map(place).collect()
        };
        let features = find(&self.features, &today.features)?;
        let queries = find(&self.queries, &today.queries)?;
        ensure!(
            self.views == today.views,
            "it needs a view of the code's graph which no longer exists: {retrain}"
        );
        let outputs = places(&today.outputs, &self.outputs);
        ensure!(outputs.iter().any(Option::is_some), "it has no score of {policy}: {retrain}");
        log::debug!(
            "the model of {policy} reads {} of {} features, and gives {} of {} scores",
            features.len(),
            today.features.len(),
            outputs.iter().flatten().count(),
            outputs.len()
        );
        Ok(Matching { stored: self, features, queries, outputs })
    }
}

pub fn owned(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.to_owned()).collect()
}

/// Where each of `names` is in `among`.
pub fn places(names: &[impl AsRef<str>], among: &[impl AsRef<str>]) -> Vec<Option<usize>> {
    let place = |name: &str| among.iter().position(|other| other.as_ref() == name);
    names.iter().map(|name| place(name.as_ref())).collect()
}

/// The values at `places`.
pub fn picked<T: Copy>(values: &[T], places: &[Option<usize>], absent: T) -> Vec<T> {
    places.iter().map(|place| place.map_or(absent, |place| values[place])).collect()
}

/// The rows or the columns at `places`.
pub fn picked_along(
    axis: Axis,
    matrix: ArrayView2<f32>,
    places: &[Option<usize>],
    absent: f32,
) -> Array2<f32> {
    let mut shape = matrix.raw_dim();
    shape[axis.index()] = places.len();
    let mut picked = Array2::from_elem(shape, absent);
    for (mut lane, place) in picked.axis_iter_mut(axis).zip(places) {
        if let Some(place) = *place {
            lane.assign(&matrix.index_axis(axis, place));
        }
    }
    picked
}
