//! Times a program's `target` regions, in whole runs on the host and whole runs on the device. A
//! region that crashes or hangs loses its time on that side, and the run starts again without it.

use super::archive::Measurement;
use super::offloading::{Offloading, Unit};
use super::slots::{self, Size, Slot};
use crate::statistics::quantile;
use crate::sweep::unfinished::CANNOT_WRITE;
use crate::table::plain;
use anyhow::{Result, ensure};
use auspex_corpus::process;
use auspex_policy::files::write_whole;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

/// In the order of a row's times.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Host,
    Device,
}

pub struct Runs<'a> {
    pub program: &'a Offloading,
    pub inputs: &'a [Vec<String>],
    pub repeats: u32,
    pub run_limit: Duration,
    pub launch_limit: Duration,
}

/// The regions that have failed on one side, for one input.
#[derive(Default)]
struct Detours {
    on_host: BTreeSet<u64>,
    skipped: BTreeSet<u64>,
}

/// In milliseconds. A launch that failed has none.
#[derive(Default)]
pub struct Samples {
    on_host: BTreeMap<Size, Vec<f64>>,
    /// Also by the bytes that were there already.
    on_device: BTreeMap<(Size, u64), Vec<f64>>,
}

fn warn(text: &str) {
    eprintln!("warning: {}", plain(text));
}

impl Runs<'_> {
    pub fn take(&self) -> Result<Samples> {
        let mut samples = Samples::default();
        for input in self.inputs {
            let mut detours =
                [Side::Host, Side::Device].map(|side| Some((side, Detours::default())));
            // The sides take turns, so that a drift of the machine's speed meets both.
            for _ in 0..self.repeats {
                for turn in &mut detours {
                    let Some((side, detours)) = turn else { continue };
                    if !self.finish_run(*side, input, detours, &mut samples)? {
                        *turn = None;
                    }
                }
            }
        }
        Ok(samples)
    }

    /// Says whether a run got to its end.
    fn finish_run(
        &self,
        side: Side,
        input: &[String],
        detours: &mut Detours,
        samples: &mut Samples,
    ) -> Result<bool> {
        let place = if side == Side::Host { "host" } else { "device" };
        let place = format!("on the {place}, with the input '{}'", input.join(" "));
        loop {
            let (slots, outcome) = self.run(side, input, detours)?;
            samples.add(side, &slots);
            let Err(error) = outcome else { return Ok(true) };
            let has_hung = slots.iter().any(|slot| slot.is_hung);
            let is_to_blame = |slot: &&Slot| if has_hung { slot.is_hung } else { slot.is_running };
            let culprit = slots.iter().find(is_to_blame).map(|slot| slot.size.region);
            let Some(region) = culprit.filter(|it| !detours.skipped.contains(it)) else {
                warn(&format!(
                    "{place}, outside any region: {error:#}; the times until then are kept"
                ));
                return Ok(false);
            };
            let cause = match has_hung {
                true => format!("it did not finish in {:?}", self.launch_limit),
                false => format!("{error:#}"),
            };
            let detour = if side == Side::Device && detours.on_host.insert(region) {
                "runs it on the host"
            } else {
                detours.skipped.insert(region);
                "leaves it out"
            };
            let name = self.program.name_of(region);
            warn(&format!("region '{name}' failed {place}: {cause}; the next run {detour}"));
        }
    }

    fn run(
        &self,
        side: Side,
        input: &[String],
        detours: &Detours,
    ) -> Result<(Vec<Slot>, Result<()>)> {
        let file = self.program.folder.path().join("slots");
        write_whole(&file, &vec![0; slots::BYTES])?;
        let listed = |regions: &BTreeSet<u64>| {
            regions.iter().map(|it| format!(",{it},")).collect::<String>()
        };
        let mut program = self.program.command();
        program.args(input).env("AUSPEX_SWEEP_SLOTS", &file);
        program
            .env("OMP_TARGET_OFFLOAD", if side == Side::Host { "disabled" } else { "mandatory" });
        program.env("AUSPEX_SWEEP_LIMIT", self.launch_limit.as_nanos().to_string());
        program.env("AUSPEX_SWEEP_ON_HOST", listed(&detours.on_host));
        program.env("AUSPEX_SWEEP_SKIP", listed(&detours.skipped));
        let ending = process::unless_disk_is_full(process::capture(&mut program, self.run_limit))?;
        let status = ending.as_ref().ok().and_then(|(status, _)| status.code());
        ensure!(
            status != Some(CANNOT_WRITE),
            "the program cannot write its times to '{}'",
            file.display()
        );
        let outcome = ending.and_then(|(status, messages)| {
            let reason =
                process::first_error(&messages).map(|it| format!(": {it}")).unwrap_or_default();
            ensure!(status.success(), "the program ended with {status}{reason}");
            Ok(())
        });
        Ok((slots::parse(&std::fs::read(&file)?), outcome))
    }
}

/// The median, and the median absolute deviation over it.
pub fn median_and_noise(samples: &[f64]) -> Option<(f64, f64)> {
    let median = (!samples.is_empty()).then(|| quantile(samples, 0.5))?;
    let deviations = Vec::from_iter(samples.iter().map(|sample| (sample - median).abs()));
    Some((median, quantile(&deviations, 0.5) / median))
}

impl Samples {
    fn add(&mut self, side: Side, slots: &[Slot]) {
        for slot in slots.iter().filter(|slot| !slot.is_diverted) {
            let known = match side {
                Side::Host => self.on_host.entry(slot.size).or_default(),
                Side::Device => self.on_device.entry((slot.size, slot.kept)).or_default(),
            };
            known.extend(&slot.ms);
        }
    }

    /// A size that only one side got to says nothing about the other, and has no row.
    pub fn of(&self, unit: &Unit) -> Vec<Measurement> {
        let mut measured = Vec::new();
        for (id, kernel) in &unit.regions {
            for (&(size, kept), on_device) in
                self.on_device.iter().filter(|it| it.0.0.region == *id)
            {
                measured.extend(self.on_host.get(&size).map(|on_host| Measurement {
                    kernel: kernel.name.clone(),
                    size: size.iterations,
                    transfer: size.bytes - kept,
                    kept,
                    group: size.threads,
                    times: vec![median_and_noise(on_host), median_and_noise(on_device)],
                }));
            }
        }
        measured
    }
}
