//! The file that the plugin writes for each module, and that `auspex launch` reads.

use super::{Forecast, Menu, Region, inputs};
use crate::files::write_whole;
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::path::Path;

pub const SUFFIX: &str = ".numa.json";
const FORMAT: &str = "auspex-numa-advice";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Advice {
    format: String,
    version: u32,
    /// The identity of the model that gave it.
    pub model: String,
    pub menu: Menu,
    pub regions: Vec<Advised>,
}

#[derive(Serialize, Deserialize)]
pub struct Advised {
    pub forecast: Forecast,
    /// For asking the model again, with a profile.
    pub region: Region,
}

impl Advice {
    pub fn new(model: String, menu: Menu, regions: Vec<Advised>) -> Advice {
        Advice { format: FORMAT.into(), version: VERSION, model, menu, regions }
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        write_whole(path, &serde_json::to_vec(self)?)
    }

    pub fn read(path: &Path) -> Result<Advice> {
        let read = || Advice::parse(&std::fs::read_to_string(path)?);
        read().with_context(|| format!("cannot use the advice '{}'", path.display()))
    }

    fn parse(text: &str) -> Result<Advice> {
        #[derive(Deserialize)]
        struct Stamp {
            format: String,
            version: u32,
        }
        let text = text.trim_start_matches('\u{feff}');
        let Stamp { format, version } = serde_json::from_str(text).context("it is not advice")?;
        ensure!(
            format == FORMAT && version == VERSION,
            "it is {format} version {version}, and this release reads {FORMAT} version {VERSION}"
        );
        let advice: Advice = serde_json::from_str(text)?;
        let choices = advice.menu.configs.len();
        ensure!(choices > 0, "it has no configurations");
        for Advised { forecast: Forecast { speedups, .. }, region } in &advice.regions {
            inputs::facts(region)?;
            let is_whole = speedups.len() == choices && speedups.iter().all(|&it| it > 0.0);
            ensure!(is_whole, "'{}' lacks a speedup for each configuration", region.name);
        }
        Ok(advice)
    }
}
