//! The table of kernels' run times on a CPU and a GPU.

use super::kept::Kept;
use super::rule::Device;
use crate::table::{self, Cells};
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::path::Path;

pub const VERSION: u32 = 1;
const REQUIRED: [&str; 5] = ["ir_file", "transfer", "wgsize", "runtime_cpu", "runtime_gpu"];

/// Where run times come from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Labels {
    Measured,
    Simulated,
    Mixed,
    Untrained,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// Rows of one program stay on one side of a split.
    pub program: String,
    pub ir_file: String,
    /// Which kernel of the file, where it has several: the name, or text that ends in `-` and it.
    pub kernel: String,
    /// The bytes that were copied, and those that were spared because they were on the device.
    pub transfer: u64,
    pub kept: u64,
    pub group: u64,
    /// `None` for a failed run.
    pub cpu: Option<f64>,
    pub gpu: Option<f64>,
    pub is_simulated: bool,
}

impl Labels {
    pub const ALL: [Labels; 4] =
        [Labels::Measured, Labels::Simulated, Labels::Mixed, Labels::Untrained];

    pub fn name(self) -> &'static str {
        ["measured", "simulated", "mixed", "untrained"][self as usize]
    }

    pub fn description(self) -> &'static str {
        match self {
            Labels::Measured => "a model trained on measured times",
            Labels::Simulated => "a model trained on a roofline simulation",
            Labels::Mixed => "a model trained on measured times and a roofline simulation",
            Labels::Untrained => "an untrained model",
        }
    }
}

pub fn read(path: &Path) -> Result<Vec<Row>> {
    table::read(path, &REQUIRED, Row::parse)
}

pub fn check_version(cells: &Cells) -> Result<()> {
    let version = cells.optional_number("version")?.unwrap_or(VERSION.into());
    ensure!(
        version == f64::from(VERSION),
        "it has version {version}, and this release reads {VERSION}"
    );
    Ok(())
}

impl Row {
    fn parse(cells: &Cells) -> Result<Row> {
        check_version(cells)?;
        let time = |column| match cells.optional_number(column)? {
            Some(0.0) => Err(cells.mistake(column, "a time above 0; leave a failed run empty")),
            time => Ok(time),
        };
        let first_of = |columns: [&str; 2]| {
            let texts = columns.map(|column| cells.text(column));
            texts.into_iter().find(|text| !text.is_empty()).unwrap_or_default().to_owned()
        };
        Ok(Row {
            ir_file: cells.required_text("ir_file")?.to_owned(),
            program: first_of(["program", "ir_file"]),
            kernel: first_of(["kernel", "benchmark"]),
            transfer: cells.whole_number("transfer")?,
            kept: if cells.text("kept").is_empty() { 0 } else { cells.whole_number("kept")? },
            group: cells.whole_number("wgsize")?,
            cpu: time("runtime_cpu")?,
            gpu: time("runtime_gpu")?,
            is_simulated: cells.text("origin").eq_ignore_ascii_case(Labels::Simulated.name()),
        })
    }

    /// What a rule is asked about.
    pub fn bytes(&self) -> u64 {
        self.transfer.saturating_add(self.kept)
    }

    pub fn kept_share(&self) -> Kept {
        Kept::of(self.kept as f64, self.bytes() as f64)
    }

    pub fn time(&self, device: Device) -> Option<f64> {
        if device == Device::Cpu { self.cpu } else { self.gpu }
    }

    /// A device that ran beats one that failed.
    pub fn faster(&self) -> Option<Device> {
        match (self.cpu, self.gpu) {
            (None, None) => None,
            (Some(cpu), gpu) if gpu.is_none_or(|gpu| cpu <= gpu) => Some(Device::Cpu),
            _ => Some(Device::Gpu),
        }
    }
}
