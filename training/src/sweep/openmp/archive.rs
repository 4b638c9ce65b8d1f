//! The output folder, which gathers the rows, bitcode and machines of many sweeps.

use super::results::Results;
use crate::sweep::folder::{add_bitcode, lock, numbered_names};
use anyhow::{Context, Result};
use auspex_policy::files::{create_folder, write_whole};
use auspex_policy::machine::Machine;
use auspex_policy::timings::{self, Row};
use std::path::{Path, PathBuf};

const TABLE: &str = "timings.csv";

pub struct Archive(PathBuf);

/// Leaves out the measured costs, which differ from one run of the probe to the next.
fn hardware(machine: &Machine) -> impl PartialEq {
    let Machine { name, cores, numa_nodes, l1_bytes, l2_bytes, l3_bytes, .. } = machine;
    (name, cores, numa_nodes, l1_bytes, l2_bytes, l3_bytes)
}

impl Archive {
    /// Fails at once if the sweep's results could not be added later.
    pub fn open(folder: &Path) -> Result<Archive> {
        let archive = Archive(folder.into());
        archive.rows()?;
        archive.find_machine(|_| false)?;
        Ok(archive)
    }

    pub fn folder(&self) -> &Path {
        &self.0
    }

    pub fn machine_named(&self, name: &str, cores: u32) -> Result<Option<Machine>> {
        Ok(self.find_machine(|machine| machine.name == name && machine.cores == cores)?.1)
    }

    /// Replaces the rows that the same program has on the same machine.
    pub(super) fn add(&self, results: &Results, machine: &Machine) -> Result<()> {
        create_folder(&self.0.join("ir"))?;
        let _lock = lock(&self.0)?;

        let (machine_file, known) = self.find_machine(|old| hardware(old) == hardware(machine))?;
        if known.is_none() {
            write_whole(&self.0.join(&machine_file), machine.to_json().as_bytes())?;
        }
        let is_replaced = |row: &Row| row.program == results.program && row.machine == machine_file;
        let (replaced, mut rows): (Vec<_>, Vec<_>) =
            self.rows()?.into_iter().partition(is_replaced);
        let (kept, mut written) = (rows.len(), Vec::new());
        for module in &results.modules {
            let is_outdated = |name: &String| {
                let has = |rows: &[Row]| rows.iter().any(|row| row.ir_file == *name);
                has(&replaced) && !has(&rows) && !written.contains(name)
            };
            let bitcode = std::fs::read(&module.bitcode)
                .with_context(|| format!("cannot read '{}'", module.bitcode.display()))?;
            let ir_file = add_bitcode(&self.0, &module.stem, &bitcode, is_outdated)?;
            rows.extend(module.rows.iter().map(|row| Row {
                program: results.program.clone(),
                ir_file: ir_file.clone(),
                machine: machine_file.clone(),
                ..row.clone()
            }));
            written.push(ir_file);
        }
        let table = self.0.join(TABLE);
        timings::write(&table, &rows[kept..])?;
        eprintln!("wrote {} rows of {} to {}", rows.len() - kept, results.program, table.display());
        Ok(())
    }

    fn rows(&self) -> Result<Vec<Row>> {
        let table = self.0.join(TABLE);
        if table.exists() { timings::read(&table) } else { Ok(Vec::new()) }
    }

    /// The first machine file that `is_wanted`, or else a free name.
    fn find_machine(
        &self,
        is_wanted: impl Fn(&Machine) -> bool,
    ) -> Result<(String, Option<Machine>)> {
        for name in numbered_names("machine", "json") {
            let path = self.0.join(&name);
            let machine = path.exists().then(|| Machine::read(&path)).transpose()?;
            if machine.as_ref().is_none_or(&is_wanted) {
                return Ok((name, machine));
            }
        }
        unreachable!("the names have no end")
    }
}
