//! Measures many offers in one compile, by flipping those that touch different functions.

use crate::log::Action;
use crate::sizes::FunctionSize;
use std::collections::{BTreeMap, HashSet};

/// More trials than this find little that is new.
const MAX_TRIALS: usize = 12;

type Sizes = BTreeMap<String, FunctionSize>;

/// Packs the sites into trials, those that the model is least sure of first.
pub fn batches(sites: &[Action]) -> Vec<Vec<&Action>> {
    let mut order: Vec<&Action> =
        sites.iter().filter(|site| matches!(&*site.by, "model" | "rule")).collect();
    let doubt = |site: &Action| site.score.unwrap_or(0.0).abs();
    order.sort_by(|one, other| doubt(one).total_cmp(&doubt(other)));
    let mut batches: Vec<(Vec<&Action>, HashSet<&String>)> = vec![Default::default(); MAX_TRIALS];
    for site in order {
        let is_free = |(_, taken): &&mut (_, HashSet<&String>)| {
            !site.touches.iter().any(|name| taken.contains(name))
        };
        if let Some((batch, taken)) = batches.iter_mut().find(is_free) {
            batch.push(site);
            taken.extend(&site.touches);
        }
    }
    batches.into_iter().map(|(batch, _)| batch).filter(|batch| !batch.is_empty()).collect()
}

/// Whether flipping `site` gains, given the bytes that this added.
pub fn gains(site: &Action, growth: i64) -> bool {
    growth + i64::from(site.toll) * if site.decision { -1 } else { 1 } < 0
}

/// The bytes that flipping each site added. What changed elsewhere, as in the functions that the
/// machine outliner makes, is shared out evenly.
pub fn growth(base: &Sizes, trial: &Sizes, sites: &[&Action]) -> Vec<i64> {
    let bytes = |run: &Sizes, name: &str| run.get(name).map_or(0, |size| size.bytes as i64);
    let own = |site: &&Action| {
        let touched: HashSet<&String> = site.touches.iter().collect();
        touched.into_iter().map(|name| bytes(trial, name) - bytes(base, name)).sum::<i64>()
    };
    let total = |run: &Sizes| run.values().map(|size| size.bytes as i64).sum::<i64>();
    let rest = total(trial) - total(base) - sites.iter().map(own).sum::<i64>();
    sites.iter().map(|site| own(site) + rest / sites.len() as i64).collect()
}
