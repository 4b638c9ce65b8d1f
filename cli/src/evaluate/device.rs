//! `auspex evaluate device`: a model's choices against a table of run times, or those of models
//! that are trained on the rest of the table, fold by fold.

use crate::arguments::{Choice, DeviceTable, one_of};
use crate::train::device::Training;
use anyhow::Result;
use auspex_policy::Policy;
use auspex_policy::device::{Advisor, Device, SCHEMA};
use auspex_training::device::scorecard::{Scorecard, choices, one_device};
use auspex_training::device::{dataset::Case, folds::Split, train::cross_validate};
use auspex_training::{fit::folds::programs, table::plain};
use serde::Serialize;
use std::path::PathBuf;

const VERSION: u32 = 1;
const SPLITS: &[Choice<Split>] = &[
    (
        "program",
        Split::Program,
        "5 folds by crc32(program) % 5: programs that the model has not seen",
    ),
    (
        "kernel",
        Split::Kernel,
        "10 folds by the kernel's name: other kernels of programs that it has seen",
    ),
    (
        "row",
        Split::Row,
        "10 shuffled folds, as papers have: other launches of kernels that it has seen",
    ),
];

#[derive(clap::Args)]
#[group(skip)]
#[command(mut_group("recipe", |group| group.requires("folds")))]
pub struct Options {
    #[command(flatten)]
    data: DeviceTable,
    /// A folder with device.onnx [default: the embedded model]
    #[arg(long)]
    models: Option<PathBuf>,
    /// Cross-validate: judge each fold by a model that is trained on the others
    #[arg(long, value_name = "BY", conflicts_with = "models", value_parser = one_of(SPLITS))]
    folds: Option<Split>,
    #[command(flatten)]
    training: Training,
    /// Print JSON, with the choice for each row
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Outcome<'a> {
    ir_file: &'a str,
    kernel: Option<&'a str>,
    transfer: u64,
    kept: u64,
    wgsize: u64,
    choice: Device,
    faster: Device,
}

#[derive(Serialize)]
struct Report<'a> {
    version: u32,
    #[serde(flatten)]
    model: Scorecard,
    /// Chosen with hindsight, on the very rows that it is scored on.
    one_device: Device,
    one_device_accuracy: f64,
    oracle_speedup: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    forest_alone: Option<Scorecard>,
    #[serde(skip_serializing_if = "Option::is_none")]
    network_alone: Option<Scorecard>,
    rows: usize,
    programs: usize,
    failed_rows: usize,
    skipped: Vec<String>,
    outcomes: Vec<Outcome<'a>>,
}

impl<'a> Outcome<'a> {
    fn of(case: &'a Case, choice: Device) -> Outcome<'a> {
        Outcome {
            ir_file: &case.row.ir_file,
            kernel: case.kernel.as_ref().map(|kernel| &kernel.name[..]),
            transfer: case.row.transfer,
            kept: case.row.kept,
            wgsize: case.row.group,
            choice,
            faster: case.faster,
        }
    }
}

pub fn report(options: &Options) -> Result<String> {
    let advisor: Advisor = Policy::of(&SCHEMA).load(options.models.as_deref())?;
    let dataset = options.data.read()?;
    let (cases, chosen) = match options.folds {
        Some(split) => {
            let recipe = options.training.pretrain(options.training.recipe()?, &options.data)?;
            cross_validate(&dataset, split, &recipe)?
        }
        None => (dataset.all(), vec![choices(&advisor, &dataset.all())?]),
    };
    let cards: Vec<Scorecard> = chosen.iter().map(|chosen| Scorecard::of(&cases, chosen)).collect();
    let (rows, programs) = (cases.len(), programs(&cases).len());
    if !options.json {
        let names = ["Model", "Its forest alone", "Its network alone"];
        let table = Scorecard::table(&cases, &Vec::from_iter(names.into_iter().zip(cards)));
        return Ok(format!("{rows} rows of {programs} programs\n\n{table}"));
    }
    let report = Report {
        version: VERSION,
        model: cards[0],
        one_device: one_device(&cases),
        one_device_accuracy: Scorecard::of_one_device(&cases).accuracy,
        oracle_speedup: Scorecard::of_oracle(&cases).speedup,
        forest_alone: cards.get(1).copied(),
        network_alone: cards.get(2).copied(),
        rows,
        programs,
        failed_rows: dataset.failed_rows,
        skipped: dataset.unreadable.iter().map(|reason| plain(reason)).collect(),
        outcomes: cases.iter().zip(&chosen[0]).map(|(case, &it)| Outcome::of(case, it)).collect(),
    };
    Ok(serde_json::to_string_pretty(&report)? + "\n")
}
