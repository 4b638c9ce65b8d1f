//! The model's rules for a kernel.

use super::advice::GroupRule;
use super::inputs::{DESIGN, Inputs};
use super::rule::{Device, GROUP_CLASSES, RUNGS, Rule};
use super::table::Labels;
use super::{Kernel, SCHEMA, model};
use crate::fusion::{INPUTS, Model, views::Views};
use crate::onnx;
use anyhow::{Context, Result};
use std::path::Path;

/// Shared between threads.
pub struct Advisor {
    model: Model,
    pub labels: Labels,
}

impl Advisor {
    pub fn embedded() -> Result<Advisor> {
        Advisor::from_bytes(SCHEMA.embedded_model).context("the embedded model is unusable")
    }

    pub fn from_file(path: &Path) -> Result<Advisor> {
        onnx::load(path, &INPUTS, Advisor::from_bytes)
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Advisor> {
        Ok(Advisor { model: Model::from_bytes(bytes, &DESIGN)?, labels: model::labels(bytes)? })
    }

    pub fn rule(&self, kernel: &Kernel, group: u64) -> Result<Rule> {
        Ok(self.rules_for(kernel, &[group])?.remove(0))
    }

    /// For every work-group size that the kernel can have.
    pub fn rules(&self, kernel: &Kernel) -> Result<Vec<GroupRule>> {
        let groups = kernel.required_group.as_slice();
        let rules =
            self.rules_for(kernel, if groups.is_empty() { &GROUP_CLASSES } else { groups })?;
        let pair = |(group_from, rule)| GroupRule { group_from, rule };
        let mut rules: Vec<GroupRule> = GROUP_CLASSES.into_iter().zip(rules).map(pair).collect();
        rules.dedup_by(|later, earlier| later.rule == earlier.rule);
        Ok(rules)
    }

    fn rules_for(&self, kernel: &Kernel, groups: &[u64]) -> Result<Vec<Rule>> {
        // One thread of a GPU is no match for one of a CPU.
        if !kernel.is_parallel() {
            return Ok(vec![Rule::always(Device::Cpu); groups.len()]);
        }
        let (inputs, views) = (Inputs::of(kernel)?, Views::of(&kernel.graph)?);
        let rule = |&group: &u64| {
            let queries: Vec<f32> = (0..RUNGS).flat_map(|rung| inputs.query(rung, group)).collect();
            Ok(Rule::fitted(&self.model.scores(&views, &inputs.facts(), &queries)?))
        };
        groups.iter().map(rule).collect()
    }
}
