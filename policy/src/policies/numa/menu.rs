//! The configurations that a model chooses among, which travel in its file beside the weights.

use super::inputs::DESIGN;
use super::{Config, Profile};
use crate::files::digest;
use crate::fusion::weights::Weights;
use crate::onnx::{self, File};
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

const MENU_KEY: &str = "auspex.numa.menu";
const CHECKSUM_KEY: &str = "auspex.numa.checksum";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Menu {
    /// The first is the default, which also tells the cores and nodes of the machine.
    pub configs: Vec<Config>,
    /// A region is worth profiling if that is expected to speed it up more than this many
    /// thousandths.
    pub profile_above: i32,
    pub origin: Origin,
    /// For each kind of [`Evidence`], in order.
    pub calibrations: [Calibration; Evidence::ALL.len()],
}

/// Evenly spaced values of [`Profile::pace`], from 4 µs to 67 ms.
pub const PACES: [f64; 8] = [12.0, 14.0, 16.0, 18.0, 20.0, 22.0, 24.0, 26.0];

/// What a forecast rests on.
#[derive(Clone, Copy, PartialEq)]
pub enum Evidence {
    Code,
    DefaultRun,
    Probes,
}

/// From the network's score to one that unseen programs bear out, in thousandths.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    pub trust: i32,
    /// For each configuration.
    pub offsets: Vec<i32>,
    /// Further offsets for each configuration, at each of [`PACES`]. Empty if pace does not count.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub by_pace: Vec<[i32; PACES.len()]>,
}

/// Where the run times that a model last learned from came from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    Measured,
    Simulated,
    Untrained,
}

impl Evidence {
    pub const ALL: [Evidence; 3] = [Evidence::Code, Evidence::DefaultRun, Evidence::Probes];

    pub fn of(profile: Option<&Profile>) -> Evidence {
        match profile {
            None => Evidence::Code,
            Some(profile) if *profile == profile.without_probes() => Evidence::DefaultRun,
            Some(_) => Evidence::Probes,
        }
    }
}

impl Calibration {
    /// With no trust, every configuration is as good as the default.
    pub fn plain(trust: i32, configs: usize) -> Calibration {
        Calibration { trust, offsets: vec![0; configs], by_pace: Vec::new() }
    }

    pub fn apply(&self, config: usize, score: f64, pace: f64) -> f64 {
        let at_pace = |offsets: &[i32; PACES.len()]| {
            let pace = pace.clamp(PACES[0], PACES[PACES.len() - 1]);
            let share = |knot: &f64| (1.0 - (pace - knot).abs() / (PACES[1] - PACES[0])).max(0.0);
            PACES.iter().zip(offsets).map(|(knot, &offset)| share(knot) * f64::from(offset)).sum()
        };
        let offset =
            f64::from(self.offsets[config]) + self.by_pace.get(config).map_or(0.0, at_pace);
        (f64::from(self.trust) * score + offset) / 1000.0
    }
}

impl Menu {
    /// Takes the network at its word.
    pub fn new(configs: Vec<Config>, origin: Origin) -> Menu {
        let unchanged = |_| Calibration::plain(1000, configs.len());
        Menu { calibrations: Evidence::ALL.map(unchanged), configs, profile_above: 0, origin }
    }

    pub fn default_config(&self) -> Config {
        self.configs[0]
    }

    /// Code and a simulation are no evidence about a real run, whatever the weights make of them.
    pub fn heeds(&self, evidence: Evidence) -> bool {
        evidence != Evidence::Code || self.origin != Origin::Simulated
    }

    /// What the advice rests on, for a remark.
    pub fn provenance(&self) -> String {
        let origin = match self.origin {
            Origin::Measured => "model trained on measurements of",
            Origin::Simulated => "model trained on a simulation of",
            Origin::Untrained => "untrained model for",
        };
        let Config { threads, nodes, .. } = self.default_config();
        format!("{origin} {threads} cores on {nodes} nodes")
    }

    /// The bytes of `numa.onnx`.
    pub fn to_onnx(&self, weights: &Weights) -> Vec<u8> {
        let menu = serde_json::to_string(self).expect("a menu is plain data");
        let more = [(CHECKSUM_KEY, &*digest(&[menu.as_bytes()])), (MENU_KEY, &menu)];
        onnx::encode(weights.to_graph(&DESIGN), &DESIGN.signature(), &more)
    }

    pub fn from_onnx(bytes: &[u8]) -> Result<Menu> {
        Menu::of(&File::decode(bytes, &DESIGN.signature())?)
    }

    pub(super) fn of(file: &File) -> Result<Menu> {
        let text = file.metadata(MENU_KEY)?;
        let is_whole = file.metadata(CHECKSUM_KEY)? == digest(&[text.as_bytes()]);
        ensure!(is_whole, "its configurations do not match their checksum");
        let menu: Menu = serde_json::from_str(text)?;
        ensure!(!menu.configs.is_empty(), "it has no configurations");
        let is_calibrated = |it: &Calibration| it.offsets.len() == menu.configs.len();
        ensure!(menu.calibrations.iter().all(is_calibrated), "a configuration has no offset");
        Ok(menu)
    }
}
