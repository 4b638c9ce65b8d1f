//! The model's rules for a kernel.

use super::advice::GroupRule;
use super::inputs::{DESIGN, Inputs};
use super::rule::{Device, GROUP_CLASSES, RUNGS, Rule};
use super::table::Labels;
use super::{Kept, Kernel, model};
use crate::exactness::Input;
use crate::fusion::{INPUTS, Model, views::Views};
use crate::load::Trained;
use crate::onnx::File;
use crate::schema::Schema;
use anyhow::Result;
use ndarray::Array2;

/// Shared between threads.
pub struct Advisor {
    model: Model,
    pub labels: Labels,
}

impl Trained for Advisor {
    const INPUTS: &[Input] = INPUTS;

    fn parse(bytes: &[u8], _: &Schema) -> Result<Advisor> {
        let file = File::decode(bytes, &DESIGN.signature())?;
        Ok(Advisor { labels: model::labels_of(&file)?, model: Model::of(file)? })
    }

    fn rehearse(&self) -> Result<()> {
        self.model.rehearse()
    }
}

impl Advisor {
    pub fn rule(&self, kernel: &Kernel, group: u64, kept: Kept) -> Result<Rule> {
        Ok(self.rules_for(kernel, &[group], kept)?.remove(0))
    }

    /// For every work-group size that the kernel can have.
    pub fn rules(&self, kernel: &Kernel) -> Result<Vec<GroupRule>> {
        let groups = kernel.required_group.as_slice();
        let groups = if groups.is_empty() { &GROUP_CLASSES } else { groups };
        let rules = self.rules_for(kernel, groups, kernel.kept)?;
        let pair = |(group_from, rule)| GroupRule { group_from, rule };
        let mut rules: Vec<GroupRule> = GROUP_CLASSES.into_iter().zip(rules).map(pair).collect();
        rules.dedup_by(|later, earlier| later.rule == earlier.rule);
        Ok(rules)
    }

    fn rules_for(&self, kernel: &Kernel, groups: &[u64], kept: Kept) -> Result<Vec<Rule>> {
        // One thread of a GPU is no match for one of a CPU.
        if !kernel.is_parallel() {
            return Ok(vec![Rule::always(Device::Cpu); groups.len()]);
        }
        let (inputs, views) = (Inputs::of(kernel)?, Views::of(&kernel.graph)?);
        let rule = |&group: &u64| {
            let queries =
                Array2::from(Vec::from_iter((0..RUNGS).map(|it| inputs.query(it, group, kept))));
            let scores = self.model.scores(&views, &inputs.facts(), queries.view())?;
            Ok(Rule::fitted(&scores.column(0).to_vec()))
        };
        groups.iter().map(rule).collect()
    }
}
