//! Tables of run times, and the IR that they are about.

use super::CompilerOptions;
use anyhow::Result;
use auspex_policy::numa::Config;
use auspex_training::ir::Reader;
use auspex_training::{device, numa, openmp};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct OpenmpTables {
    /// Run times, as `auspex sweep` writes them; may be repeated
    #[arg(long, value_name = "CSV", required = true)]
    table: Vec<PathBuf>,
    /// The folder that the table's `ir_file` column is relative to
    #[arg(long, value_name = "DIR")]
    pub ir: PathBuf,
    #[command(flatten)]
    compiler: CompilerOptions,
}

impl OpenmpTables {
    pub fn read(&self) -> Result<(Reader, openmp::dataset::Dataset)> {
        let reader = Reader::new(self.compiler.open()?)?;
        openmp::dataset::Dataset::read(&self.table, &self.ir, &reader).map(|it| (reader, it))
    }
}

#[derive(clap::Args)]
pub struct DeviceTable {
    /// Run times, as `auspex sweep device` writes them
    #[arg(long, value_name = "CSV")]
    table: PathBuf,
    /// The folder that the table's column ir_file is relative to
    #[arg(long, value_name = "DIR")]
    ir: PathBuf,
    #[command(flatten)]
    compiler: CompilerOptions,
}

impl DeviceTable {
    pub fn reader(&self) -> Result<Reader> {
        Reader::new(self.compiler.open()?)
    }

    pub fn read(&self) -> Result<device::dataset::Dataset> {
        device::dataset::Dataset::read(&self.table, &self.ir, &self.reader()?)
    }
}

#[derive(clap::Args)]
pub struct NumaTable {
    /// Run times, with a row for each region and a column for each configuration
    #[arg(long, value_name = "CSV", required_unless_present = "simulated")]
    table: Option<PathBuf>,
    /// Take the times of every region in --ir from a simulation of two nodes
    #[arg(long, conflicts_with_all = ["table", "regions", "default"])]
    simulated: bool,
    /// The folder with the regions' .ll or .bc files
    #[arg(long, value_name = "DIR")]
    ir: PathBuf,
    /// Each region's program, where the table does not say [default: regions.csv beside it]
    #[arg(long, value_name = "CSV")]
    regions: Option<PathBuf>,
    /// The column that speedups are measured against
    #[arg(long, value_name = "CONFIGURATION")]
    default: Option<Config>,
    #[command(flatten)]
    compiler: CompilerOptions,
}

impl NumaTable {
    pub fn read(&self, more_forms: usize, seed: u64) -> Result<numa::dataset::Dataset> {
        let (table, regions) = (self.table.as_deref(), self.regions.as_deref());
        let source = numa::dataset::Source { table, ir: &self.ir, regions, default: self.default };
        source.read(&Reader::new(self.compiler.open()?)?, more_forms, seed)
    }
}
