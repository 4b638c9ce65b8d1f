//! The file that the plugin writes for each module, and that `auspex launch` reads.

use super::{Evidence, Forecast, Menu, Region, SCHEMA};
use crate::files::write_whole;
use crate::format::Format;
use crate::signature::{Signature, owned, picked, places};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::path::Path;

pub const SUFFIX: &str = ".numa.json";
const FORMAT: Format = Format { name: "auspex-numa-advice", version: 1 };
/// That of advice which does not name its features.
const FIRST_SCHEMA: &str = "8ccec1cb0158ca29";

#[derive(Serialize, Deserialize)]
pub struct Advice {
    format: String,
    version: u32,
    /// The identity of the model that gave it.
    pub model: String,
    pub menu: Menu,
    /// The names of each region's features.
    #[serde(default = "first_features")]
    features: Vec<String>,
    pub regions: Vec<Advised>,
}

#[derive(Serialize, Deserialize)]
pub struct Advised {
    pub forecast: Forecast,
    /// For asking the model again, with a profile.
    pub region: Region,
}

fn first_features() -> Vec<String> {
    Signature::released(FIRST_SCHEMA).expect("it was released").features
}

impl Advice {
    pub fn new(model: String, menu: Menu, regions: Vec<Advised>) -> Advice {
        let features = owned(SCHEMA.names);
        Advice {
            format: FORMAT.name.into(),
            version: FORMAT.version,
            model,
            menu,
            features,
            regions,
        }
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        write_whole(path, &serde_json::to_vec(self)?)
    }

    /// Each region gets today's features, with 0 for any that the file lacks.
    pub fn read(path: &Path) -> Result<Advice> {
        let read = || Advice::parse(&std::fs::read_to_string(path)?);
        read().with_context(|| format!("cannot use the advice '{}'", path.display()))
    }

    fn parse(text: &str) -> Result<Advice> {
        let mut advice: Advice = FORMAT.parse(text, "advice")?;
        let choices = advice.menu.configs.len();
        ensure!(choices > 0, "it has no configurations");
        let stored = std::mem::replace(&mut advice.features, owned(SCHEMA.names));
        let places = places(SCHEMA.names, &stored);
        for Advised { forecast: Forecast { speedups, .. }, region } in &mut advice.regions {
            let (found, expected) = (region.features.len(), stored.len());
            ensure!(found == expected, "'{}' has {found} features, not {expected}", region.name);
            region.features = picked(&region.features, &places, 0);
            let is_whole = speedups.len() == choices && speedups.iter().all(|&it| it > 0.0);
            ensure!(is_whole, "'{}' lacks a speedup for each configuration", region.name);
            if !advice.menu.heeds(Evidence::Code) {
                speedups.fill(1.0);
            }
        }
        Ok(advice)
    }
}
