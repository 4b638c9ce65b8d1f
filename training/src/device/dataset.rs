//! A table of run times, joined to what the plugin sees in each row's IR.

use crate::fit::folds::OfProgram;
use crate::ir::Reader;
use crate::table::plain;
use anyhow::{Result, anyhow, bail, ensure};
use auspex_corpus::process::unless_disk_is_full;
use auspex_policy::device::table::{self, Labels, Row};
use auspex_policy::device::{Device, Kernel};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

/// A row in which some device ran.
pub struct Case {
    pub row: Row,
    pub faster: Device,
    /// None where the IR could not be used.
    pub kernel: Option<Arc<Kernel>>,
}

pub struct Dataset {
    pub cases: Vec<Case>,
    /// Why some cases have no kernel.
    pub unreadable: Vec<String>,
    /// Rows in which no device ran.
    pub failed_rows: usize,
    pub compiler: String,
}

fn kernel_of(row: &Row, kernels: &[Arc<Kernel>]) -> Result<Arc<Kernel>> {
    let is_named = |kernel: &&Arc<Kernel>| {
        let before = row.kernel.strip_suffix(&kernel.name);
        before.is_some_and(|before| before.is_empty() || before.ends_with('-'))
    };
    match (kernels, kernels.iter().find(is_named)) {
        ([kernel], _) | (_, Some(kernel)) => Ok(kernel.clone()),
        ([], _) => bail!("'{}' has no OpenCL kernel and no target region", row.ir_file),
        _ => bail!("'{}' has several kernels, and none is '{}'", row.ir_file, row.kernel),
    }
}

impl OfProgram for Case {
    fn program(&self) -> &str {
        &self.row.program
    }
}

impl Dataset {
    pub fn read(table: &Path, ir: &Path, reader: &Reader) -> Result<Dataset> {
        let rows = table::read(table)?;
        ensure!(ir.is_dir(), "there is no IR folder '{}'", ir.display());
        let total = rows.len();
        let rows: Vec<_> = rows.into_iter().filter_map(|row| Some((row.faster()?, row))).collect();
        ensure!(!rows.is_empty(), "the table '{}' has no run time", table.display());

        let files: BTreeSet<String> = rows.iter().map(|(_, row)| row.ir_file.clone()).collect();
        let read = |file: String| {
            let kernels = unless_disk_is_full(reader.kernels(&ir.join(&file)))?;
            Ok((file, kernels.map(|kernels| kernels.into_iter().map(Arc::new).collect())))
        };
        let modules: BTreeMap<String, Result<Vec<_>>> =
            files.into_par_iter().map(read).collect::<Result<_>>()?;
        let mut unreadable = BTreeSet::new();
        let case = |(faster, row): (Device, Row)| {
            let kernels = modules[&row.ir_file].as_ref().map_err(|error| anyhow!("{error:#}"));
            let kernel = kernels.and_then(|kernels| kernel_of(&row, kernels));
            let kernel = kernel.map_err(|error| unreadable.insert(error.to_string())).ok();
            Case { row, faster, kernel }
        };
        let cases: Vec<Case> = rows.into_iter().map(case).collect();
        let dataset = Dataset {
            failed_rows: total - cases.len(),
            cases,
            unreadable: unreadable.into_iter().collect(),
            compiler: reader.compiler.version.clone(),
        };
        dataset.warn();
        Ok(dataset)
    }

    fn warn(&self) {
        for reason in &self.unreadable {
            eprintln!("warning: {}; its rows get the fallback, the CPU", plain(reason));
        }
        if self.failed_rows > 0 {
            eprintln!("warning: {} rows have no run time and are left out", self.failed_rows);
        }
        for device in [Device::Cpu, Device::Gpu] {
            if self.cases.iter().all(|case| case.row.time(device).is_none()) {
                eprintln!("warning: the table has no time for the {}", device.name());
            }
        }
    }

    pub fn all(&self) -> Vec<&Case> {
        self.cases.iter().collect()
    }

    pub fn labels(&self) -> Labels {
        match self.cases.iter().filter(|case| case.row.is_simulated).count() {
            0 => Labels::Measured,
            simulated if simulated == self.cases.len() => Labels::Simulated,
            _ => Labels::Mixed,
        }
    }
}
