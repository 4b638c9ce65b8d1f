//! Runs the built program. Each run leaves a file, so that an interrupted sweep can go on.

use crate::host::prefetchers::Control;
use crate::host::{Placement, Supervisor, Topology};
use crate::sweep::{build::PROGRAM, unfinished::CANNOT_WRITE};
use anyhow::{Context, Result, ensure};
use auspex_corpus::process::with_end_of_log;
use auspex_policy::files::write_whole;
use auspex_policy::numa::Config;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::path::Path;
use std::process::Stdio;

/// Calls and nanoseconds in all, by libomp's text for a region's place.
pub type Totals = BTreeMap<String, (f64, f64)>;

pub struct Runner<'a> {
    /// Absolute, since the program may change its own.
    pub folder: &'a Path,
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
        File::create(&samples).with_context(cannot_write)?;
        let output = File::create(&log).with_context(cannot_write)?;
        let mut words: Vec<OsString> = vec![self.folder.join(PROGRAM).into()];
        words.extend(input.iter().map(Into::into));
        let placement = Placement::of(config, self.topology)?;
        let mut command = placement.command(&words);
        command.env("AUSPEX_SWEEP_SAMPLES", &samples);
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
        let totals = read_totals(&samples)?;
        if !status.success() {
            // It may have failed only because its output met a full disk.
            write_whole(&self.folder.join("status"), status.to_string().as_bytes())?;
            return Ok(Err(with_end_of_log(format!("failed ({status})"), &log)));
        }
        if totals.is_empty() {
            return Ok(Err("ran no parallel region, or ended by _exit".into()));
        }
        std::fs::rename(samples, kept).with_context(cannot_write)?;
        Ok(Ok(totals))
    }
}

fn read_totals(path: &Path) -> Result<Totals> {
    let read = || -> Result<Totals> {
        let mut totals = Totals::new();
        // A run that was killed may have left half of a record.
        let text = String::from_utf8_lossy(&std::fs::read(path)?).into_owned();
        for record in text.split_inclusive('\0').filter_map(|it| it.strip_suffix('\0')) {
            let mut fields = record.splitn(3, ' ');
            let mut next = || fields.next().context("a record is cut short");
            let (calls, ns): (f64, f64) = (next()?.parse()?, next()?.parse()?);
            let total = totals.entry(next()?.to_owned()).or_default();
            *total = (total.0 + calls, total.1 + ns);
        }
        Ok(totals)
    };
    read().with_context(|| format!("cannot read the times in '{}'", path.display()))
}
