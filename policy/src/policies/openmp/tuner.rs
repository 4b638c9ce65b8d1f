//! The model's plan for a region.

use super::inputs::{self, DESIGN};
use super::ladder::Ladder;
use super::{Config, Plan, Profile, Region};
use crate::exactness::Input;
use crate::fusion::graph::MAX_NODES;
use crate::fusion::{INPUTS, Model, views::Views};
use crate::load::Trained;
use crate::machine::Machine;
use crate::schema::Schema;
use crate::timings::Row;
use anyhow::Result;
use ndarray::Array2;

/// Shared between threads.
pub struct Tuner(Model);

impl Trained for Tuner {
    const INPUTS: &[Input] = INPUTS;

    fn parse(bytes: &[u8], _: &Schema) -> Result<Tuner> {
        Model::parse(bytes, &DESIGN).map(Tuner)
    }

    fn rehearse(&self) -> Result<()> {
        self.0.rehearse()
    }
}

impl Tuner {
    /// `profile` holds any sample timings of this region.
    pub fn plan(&self, region: &Region, machine: &Machine, profile: &[Row]) -> Result<Plan> {
        self.climb(Ladder { region, machine, profile: &Profile::of(profile) })
    }

    pub fn climb(&self, ladder: Ladder) -> Result<Plan> {
        let Ladder { region, machine, profile } = ladder;
        if region.graph.nodes.len() > MAX_NODES {
            return Ok(Plan::always(Config::DEFAULT));
        }
        let facts = inputs::facts(region)?;
        let query = |work| inputs::query(region, machine, profile, work);
        let queries = Array2::from(Vec::from_iter(ladder.rungs().into_iter().map(query)));
        let scores = self.0.scores(&Views::of(&region.graph)?, &facts, queries.view())?;
        Ok(ladder.plan(scores.view()))
    }
}
