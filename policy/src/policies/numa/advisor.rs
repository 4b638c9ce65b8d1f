//! The model's forecast for a region, and the choice for many regions together.

use super::inputs::{self, DESIGN, PROFILE_GAIN, SPEEDUP};
use super::{Evidence, Menu, Profile, Region, SCHEMA};
use crate::files::digest;
use crate::fusion::{INPUTS, Model, views::Views};
use crate::onnx;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::path::Path;

/// A smaller expected gain is not worth leaving the default for.
const MIN_SPEEDUP: f64 = 1.02;

/// Shared between threads.
pub struct Advisor {
    model: Model,
    pub menu: Menu,
    /// Tells one model from another.
    pub identity: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Forecast {
    /// Over the default, for each configuration of the menu. Predicted ones are cautious.
    pub speedups: Vec<f64>,
    /// By how many thousandths a profile is expected to speed the region up.
    pub profile_gain: i32,
}

impl Advisor {
    pub fn embedded() -> Result<Advisor> {
        Advisor::from_bytes(SCHEMA.embedded_model).context("the embedded model is unusable")
    }

    pub fn from_file(path: &Path) -> Result<Advisor> {
        onnx::load(path, &INPUTS, Advisor::from_bytes)
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Advisor> {
        let (model, menu) = (Model::from_bytes(bytes, &DESIGN)?, Menu::from_onnx(bytes)?);
        Ok(Advisor { model, menu, identity: digest(&[bytes])[..16].to_owned() })
    }

    pub fn forecast(&self, region: &Region, profile: Option<&Profile>) -> Result<Forecast> {
        let (configs, default) = (&self.menu.configs, self.menu.default_config());
        let queries = configs.iter().flat_map(|&config| inputs::query(config, default, profile));
        let (views, facts) = (Views::of(&region.graph)?, inputs::facts(region)?);
        let scores = self.model.scores(&views, &facts, &queries.collect::<Vec<_>>())?;
        let calibration = &self.menu.calibrations[Evidence::of(profile) as usize];
        let speedup = |(index, row): (usize, &[f32])| {
            let measured = profile.and_then(|profile| profile.measured(configs[index], default));
            let predicted = || inputs::speedup(calibration.apply(index, row[SPEEDUP].into()));
            if index == 0 { 1.0 } else { measured.unwrap_or_else(predicted) }
        };
        let gain = inputs::speedup(scores[PROFILE_GAIN].into()) - 1.0;
        Ok(Forecast {
            speedups: scores.chunks(DESIGN.outputs).enumerate().map(speedup).collect(),
            profile_gain: if profile.is_some() { 0 } else { (1000.0 * gain).round() as i32 },
        })
    }
}

impl Forecast {
    /// An index into the menu.
    pub fn best(&self) -> usize {
        best_for_all([(1.0, self)]).0
    }

    pub fn is_worth_profiling(&self, menu: &Menu) -> bool {
        self.profile_gain > menu.profile_above.max(0)
    }
}

/// The index into the menu that gives the least time in all, and its speedup. Each forecast comes
/// with its region's part of the default's time.
pub fn best_for_all<'a>(regions: impl IntoIterator<Item = (f64, &'a Forecast)>) -> (usize, f64) {
    let mut times = Vec::new();
    for (weight, forecast) in regions {
        times.resize(forecast.speedups.len(), 0.0);
        times.iter_mut().zip(&forecast.speedups).for_each(|(time, it)| *time += weight / it);
    }
    let speedups = times.iter().map(|time| times[0] / time).enumerate();
    let worthwhile = speedups.filter(|&(_, speedup)| speedup > MIN_SPEEDUP);
    worthwhile.fold((0, 1.0), |best, next| if next.1 > best.1 { next } else { best })
}
