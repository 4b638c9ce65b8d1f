//! Runs the built program. Each run leaves a file, so that an interrupted sweep can go on.

use crate::host::prefetchers::Control;
use crate::host::{Placement, Supervisor, Topology};
use crate::sweep::built::{BITCODE, BITCODE_VARIABLE};
use crate::sweep::unfinished::CANNOT_WRITE;
use anyhow::{Context, Result, ensure};
use auspex_corpus::process::with_end_of_log;
use auspex_policy::files::{create_folder, write_whole};
use auspex_policy::numa::Config;
use auspex_policy::timings::recording::{self, Recorded};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::path::Path;
use std::process::Stdio;

/// By the region's name.
pub type Totals = BTreeMap<String, Recorded>;

pub struct Runner<'a> {
    /// Absolute, since the program may change its own.
    pub folder: &'a Path,
    /// What starts the program.
    pub command: Vec<OsString>,
    pub topology: &'a Topology,
    pub prefetchers: Option<Control>,
    pub supervisor: Supervisor,
}

impl Runner<'_> {
    /// The inner error is why the program failed. `label` tells this run from others of `config`.
    pub fn run(
        &mut self,
        config: Config,
        input: &[String],
        label: &str,
    ) -> Result<Result<Totals, String>> {
        let kept = self.folder.join(format!("{label}-{config}.times"));
        if kept.exists() {
            log::debug!("remembers the run {}", kept.display());
            return read_totals(&kept).map(Ok);
        }
        // A run that outlives a killed sweep must not write in the place of another configuration.
        let (samples, log) =
            (self.folder.join(format!("{config}.samples")), self.folder.join("log"));
        let cannot_write = || format!("cannot write in '{}'", self.folder.display());
        _ = std::fs::remove_dir_all(&samples);
        create_folder(&samples)?;
        let output = File::create(&log).with_context(cannot_write)?;
        let mut words = self.command.clone();
        words.extend(input.iter().map(Into::into));
        let placement = Placement::of(config, self.topology)?;
        let mut command = placement.command(&words);
        command.env("AUSPEX_RECORD", &samples).env(BITCODE_VARIABLE, self.folder.join(BITCODE));
        command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);

        if let Some(control) = &mut self.prefetchers {
            control.set(&placement.cpus, config.prefetchers)?;
        }
        let status = self.supervisor.run(&mut command)?;
        self.prefetchers.as_mut().map(Control::restore).transpose()?;
        ensure!(
            self.supervisor.caught.is_none(),
            "interrupted; the same command goes on from here"
        );
        ensure!(status.code() != Some(CANNOT_WRITE), "{}; is the disk full?", cannot_write());
        if !status.success() {
            // It may have failed only because its output met a full disk.
            write_whole(&self.folder.join("status"), status.to_string().as_bytes())?;
            return Ok(Err(with_end_of_log(format!("failed ({status})"), &log)));
        }
        if recording::files(&samples)?.is_empty() {
            return Ok(Err("ran no parallel region".into()));
        }
        write_whole(&kept, &recording::to_csv(&recording::read(&samples)?)?)?;
        read_totals(&kept).map(Ok)
    }
}

fn read_totals(path: &Path) -> Result<Totals> {
    let regions = recording::by_region(&recording::read(path)?);
    Ok(regions.into_iter().map(|it| (it.region.clone(), it)).collect())
}
