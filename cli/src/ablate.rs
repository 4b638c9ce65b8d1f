//! `auspex ablate`: what each view is worth, beside trees on plain counts.

use crate::arguments::{OpenmpTables, row};
use crate::train::openmp::DEFAULT_STEPS;
use anyhow::{Result, ensure};
use auspex_policy::Trainer;
use auspex_training::fusion::View::{self, Facts, Graph, Vector};
use auspex_training::openmp::ablate::{Ablation, Variant};
use auspex_training::openmp::{dataset::Dataset, rules::Rules, scorecard::Briefing};
use std::io::Write;
use std::path::PathBuf;

const VARIANTS: [(&str, Variant); 9] = [
    ("trees-on-counts", Variant::Trees { with_facts: false }),
    ("trees-on-counts-and-facts", Variant::Trees { with_facts: true }),
    ("graph", Variant::Network(&[Graph])),
    ("vector", Variant::Network(&[Vector])),
    ("graph-and-vector", Variant::Network(&[Graph, Vector])),
    ("facts", Variant::Network(&[Facts])),
    ("graph-and-facts", Variant::Network(&[Graph, Facts])),
    ("vector-and-facts", Variant::Network(&[Vector, Facts])),
    ("all", Variant::Network(&View::ALL)),
];

#[derive(clap::Subcommand)]
pub enum Subject {
    #[command(name = row(Trainer::Schedules).name, about = row(Trainer::Schedules).summary)]
    Schedules(Options),
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    #[command(flatten)]
    data: OpenmpTables,
    /// Score on this table, not by folds of the training table
    #[arg(long, value_name = "CSV", requires = "test_ir")]
    test_table: Option<PathBuf>,
    /// The IR of that table
    #[arg(long, value_name = "DIR", requires = "test_table")]
    test_ir: Option<PathBuf>,
    /// How many groups of programs take turns at being left out
    #[arg(long, value_name = "N", default_value_t = 3, conflicts_with = "test_table", value_parser = clap::value_parser!(u8).range(2..))]
    folds: u8,
    /// The models to train [default: all]
    #[arg(long, value_delimiter = ',', value_parser = VARIANTS.map(|(name, _)| name))]
    only: Vec<String>,
    /// Steps of descent for each network
    #[arg(long, value_name = "STEPS", default_value_t = DEFAULT_STEPS)]
    budget: usize,
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Any IR, from which the vector view is learned [default: the folder of --ir]
    #[arg(long, value_name = "DIR")]
    unlabelled: Option<PathBuf>,
}

pub fn run(Subject::Schedules(options): &Subject) -> Result<()> {
    let (reader, dataset) = options.data.read()?;
    let test = options.test_table.clone().zip(options.test_ir.as_ref());
    let test = test.map(|(table, ir)| Dataset::read(&[table], ir, &reader)).transpose()?;
    let count = usize::from(options.folds);
    let folds =
        test.as_ref().map_or_else(|| dataset.folds(count), |it| vec![(dataset.all(), it.all())]);
    let is_filled = test.is_some() || folds.len() == count;
    ensure!(is_filled, "the table has fewer programs than the {count} folds");

    let graphs = reader.all_graphs(options.unlabelled.as_ref().unwrap_or(&options.data.ir))?;
    let ablation = Ablation::new(graphs, options.budget, options.seed)?;
    let named = options.only.iter().filter_map(|name| VARIANTS.into_iter().find(|it| it.0 == name));
    let mut cards = Vec::new();
    for (name, variant) in
        if options.only.is_empty() { VARIANTS.into() } else { Vec::from_iter(named) }
    {
        eprintln!("training {name}");
        cards.push((name, ablation.score(variant, &folds)?));
    }

    let judged = test.as_ref().unwrap_or(&dataset).all();
    for (index, machine) in ["the table's", "the generic"].into_iter().enumerate() {
        let models = cards.iter().map(|(name, cards)| (*name, &cards[index]));
        let table = Rules::of(&judged, Briefing::WITHOUT_PROFILE[index])?.table_with(models);
        writeln!(std::io::stdout(), "Plans for {machine} machine:\n\n{table}")?;
    }
    Ok(())
}
