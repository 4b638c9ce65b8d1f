//! `auspex simulate`: how far the simulator is from measured times, and from published trends.

use crate::arguments::OpenmpTables;
use anyhow::Result;
use auspex_training::openmp::simulate::published::{self, Trend};
use auspex_training::openmp::simulate::{self, Check};
use auspex_training::table;
use std::io::Write;
use std::path::PathBuf;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    #[command(flatten)]
    data: OpenmpTables,
    /// Times by thread count and chunk, such as lab/tables/openmp-16-cores.csv
    #[arg(long, value_name = "CSV")]
    wide: Option<PathBuf>,
    /// Tables of AATune or omp_benchmarks, to compare trends with
    #[arg(value_name = "PUBLISHED")]
    published: Vec<PathBuf>,
}

pub fn run(options: &Options) -> Result<()> {
    let (_, dataset) = options.data.read()?;
    let (checks, largest) = simulate::check(&dataset, options.wide.as_deref())?;
    let header = ["Times simulated", "Count", "Median error", "90th percentile", "Of the oracle"];
    let mut out = std::io::stdout().lock();
    write!(out, "{}", table::with_header(&header, checks.iter().map(row)))?;
    for path in &options.published {
        let trends = Vec::from_iter(published::compare(path, &largest)?.into_iter().map(describe));
        write!(out, "\n{}\n\n{}", path.display(), trends.join("\n"))?;
    }
    Ok(())
}

fn row(check: &Check) -> Vec<String> {
    let figures = [check.median_error, check.ninetieth_percentile, check.share_of_oracle];
    let percents = figures.map(|figure| format!("{:.1}%", 100.0 * figure));
    [check.name.clone(), check.count.to_string()].into_iter().chain(percents).collect()
}

fn describe(Trend { title, points, rank_correlation }: Trend) -> String {
    let rows = points.into_iter().map(|(name, [published, simulated])| {
        [name, format!("{published:.2}"), format!("{simulated:.2}")]
    });
    let table = table::with_header(&[&title, "Published", "Simulated"], rows);
    format!("{table}\nRank correlation (Kendall): {rank_correlation:.2}\n")
}
