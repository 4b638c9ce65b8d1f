//! The model's forecast for a region.

use super::inputs::{self, DESIGN, PROFILE_GAIN, SPEEDUP};
use super::{Evidence, Forecast, Menu, Profile, Region};
use crate::exactness::Input;
use crate::files::digest;
use crate::fusion::{INPUTS, Model, views::Views};
use crate::load::Trained;
use crate::onnx::File;
use crate::schema::Schema;
use anyhow::Result;
use ndarray::Array2;

/// Shared between threads.
pub struct Advisor {
    model: Model,
    pub menu: Menu,
    /// Tells one model from another.
    pub identity: String,
}

impl Trained for Advisor {
    const INPUTS: &[Input] = INPUTS;

    fn parse(bytes: &[u8], _: &Schema) -> Result<Advisor> {
        let file = File::decode(bytes, &DESIGN.signature())?;
        let (menu, identity) = (Menu::of(&file)?, digest(&[bytes])[..16].to_owned());
        Ok(Advisor { model: Model::of(file)?, menu, identity })
    }

    fn rehearse(&self) -> Result<()> {
        self.model.rehearse()
    }
}

impl Advisor {
    pub fn forecast(&self, region: &Region, profile: Option<&Profile>) -> Result<Forecast> {
        let (configs, default) = (&self.menu.configs, self.menu.default_config());
        let profile = profile.map(|profile| profile.completed_by(region));
        let (profile, pace) = (profile.as_ref(), profile.as_ref().map_or(0.0, Profile::pace));
        let queries = configs.iter().flat_map(|&config| inputs::query(config, default, profile));
        let queries =
            Array2::from_shape_vec((configs.len(), DESIGN.query.len()), queries.collect())?;
        let (views, facts) = (Views::of(&region.graph)?, inputs::facts(region)?);
        let scores = self.model.scores(&views, &facts, queries.view())?;
        let evidence = Evidence::of(profile);
        let calibration = &self.menu.calibrations[evidence as usize];
        let speedup = |(index, &score): (usize, &f32)| {
            let measured = profile.and_then(|profile| profile.measured(configs[index], default));
            let predicted = || inputs::speedup(calibration.apply(index, score.into(), pace));
            if index == 0 || !self.menu.heeds(evidence) {
                1.0
            } else {
                measured.unwrap_or_else(predicted)
            }
        };
        let gain = inputs::speedup(scores[[0, PROFILE_GAIN]].into()) - 1.0;
        Ok(Forecast {
            speedups: scores.column(SPEEDUP).iter().enumerate().map(speedup).collect(),
            profile_gain: if evidence == Evidence::Probes {
                0
            } else {
                (1000.0 * gain).round() as i32
            },
        })
    }
}
