//! The model's plan for a region.

use super::inputs::{self, DESIGN};
use super::ladder::Ladder;
use super::{Config, Plan, Profile, Region};
use crate::fusion::graph::MAX_NODES;
use crate::fusion::{Model, views::Views};
use crate::machine::Machine;
use crate::timings::Row;
use anyhow::Result;
use std::path::Path;

/// Shared between threads.
pub struct Tuner(Model);

impl Tuner {
    pub fn embedded() -> Result<Tuner> {
        Model::embedded(&DESIGN).map(Tuner)
    }

    pub fn from_file(path: &Path) -> Result<Tuner> {
        Model::from_file(path, &DESIGN).map(Tuner)
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Tuner> {
        Model::from_bytes(bytes, &DESIGN).map(Tuner)
    }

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
        let queries: Vec<f32> = ladder.rungs().into_iter().flat_map(query).collect();
        Ok(ladder.plan(&self.0.scores(&Views::of(&region.graph)?, &facts, &queries)?))
    }
}
