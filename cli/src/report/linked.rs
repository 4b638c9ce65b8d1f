//! Measures and compares programs that the user's own build linked.

use super::comparison::{Comparison, UNKNOWN_FILE};
use super::contents::Report;
use super::decisions::Journal;
use super::image::{AUSPEX, Measured, STOCK};
use super::program::Program;
use super::{origins, remarks};
use crate::mistakes;
use anyhow::{Context, Result, ensure};
use auspex_policy::POLICIES;
use auspex_policy::log::Log;
use auspex_training::folders::files_ending;
use rayon::prelude::*;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The folder of AUSPEX_LOG
    #[arg(long, value_name = "DIR", requires = "second")]
    logs: Option<PathBuf>,
    /// A folder with the *.opt.yaml files of -fsave-optimization-record, at any depth
    #[arg(long, value_name = "DIR", requires = "second")]
    remarks: Option<PathBuf>,
    /// A build between the two, with one more policy than the one before; may be repeated
    #[arg(long, value_name = "POLICY=PROGRAM", requires = "second", value_parser = parse_step)]
    step: Vec<(String, PathBuf)>,
}

impl Options {
    pub fn steps(&self) -> impl Iterator<Item = &Path> {
        self.step.iter().map(|(_, program)| program.as_path())
    }
}

fn parse_step(text: &str) -> Result<(String, PathBuf)> {
    let (policy, program) = text.split_once('=').context("expected POLICY=PROGRAM")?;
    Ok((policy.into(), program.into()))
}

pub fn compare(stock: &Path, auspex: &Path, options: &Options, report: &mut Report) -> Result<()> {
    report.subject = format!("{} against {}", auspex.display(), stock.display());
    let (mut policies, between): (Vec<String>, Vec<PathBuf>) = options.step.iter().cloned().unzip();
    policies.push(if policies.is_empty() { "all policies" } else { "the others" }.into());
    let files = [vec![stock.to_owned()], between, vec![auspex.to_owned()]].concat();

    let mut journal = options.logs.as_deref().map(read_logs).transpose()?.unwrap_or_default();
    let mut series = measure(&files, &journal, report)?;
    series[0].image.build = STOCK.into();
    if let Some(folder) = &options.remarks {
        let remarks = read_remarks(folder)?;
        journal.add_tables(&remarks);
        report.add_advice(&remarks);
    }
    journal.sort();
    report.add_builds(&[], &series);
    let programs = Vec::from_iter(series.iter().map(|it| &it.program));
    report.add_project(Comparison::of(&programs, policies), journal);
    add_notes(options, report)
}

/// Whether it starts as an ELF or a WebAssembly file does.
pub fn is_program(file: &Path) -> bool {
    let mut start = [0; 4];
    let read =
        file.is_file() && File::open(file).and_then(|mut it| it.read_exact(&mut start)).is_ok();
    read && [b"\x7fELF", b"\0asm"].contains(&&start)
}

/// One program, with nothing to compare it with.
pub fn describe(file: &Path, report: &mut Report) -> Result<()> {
    report.subject = file.display().to_string();
    let mut only = measure(&[file.to_owned()], &Journal::default(), report)?;
    only[0].image.build = file.file_name().unwrap_or_default().display().to_string();
    report.add_builds(&[], &only);
    report.add_project(Comparison::of(&[&only[0].program], Vec::new()), Journal::default());
    Ok(())
}

fn measure(files: &[PathBuf], journal: &Journal, report: &mut Report) -> Result<Vec<Measured>> {
    let read = |file: &PathBuf| {
        let read = || {
            let bytes = std::fs::read(file)?;
            let mut program = Program::read(&bytes)?;
            origins::from_logs(&mut program, &journal.decisions);
            let mistake = mistakes::of_program(&file.display().to_string(), &bytes);
            anyhow::Ok((Measured::of(AUSPEX, program, &bytes)?, mistake))
        };
        read().with_context(|| format!("cannot read the program '{}'", file.display()))
    };
    let (series, mistakes): (Vec<_>, Vec<_>) =
        files.par_iter().map(read).collect::<Result<Vec<_>>>()?.into_iter().unzip();
    for (file, Measured { program, .. }) in files.iter().zip(&series) {
        let (file, first, expected) =
            (file.display(), files[0].display(), &series[0].program.target);
        let found = &program.target;
        ensure!(found == expected, "'{file}' is for {found}, but '{first}' is for {expected}");
        ensure!(
            !program.sections.is_empty(),
            "'{file}' has no section with code or data to measure"
        );
        report.notes.extend(program.warnings.iter().map(|warning| format!("'{file}': {warning}.")));
    }
    mistakes.into_iter().flatten().for_each(|sentence| report.warn(sentence));
    Ok(series)
}

fn read_logs(folder: &Path) -> Result<Journal> {
    let has_logs = !files_ending(folder, ".jsonl")?.is_empty();
    ensure!(has_logs, "'{}' holds no logs: build with AUSPEX_LOG", folder.display());
    Journal::read(folder)
}

fn read_remarks(folder: &Path) -> Result<Vec<remarks::Remark>> {
    let files = files_ending(folder, remarks::SUFFIX)?;
    ensure!(
        !files.is_empty(),
        "'{}' holds no *{}: build with -fsave-optimization-record",
        folder.display(),
        remarks::SUFFIX
    );
    let read = |file: &PathBuf| {
        let name = file.strip_prefix(folder).unwrap_or(file).to_string_lossy();
        let mut remarks = remarks::read(file, name.trim_end_matches(remarks::SUFFIX))?;
        for remark in &mut remarks {
            remark.at.iter().for_each(|at| remark.module.clone_from(&at.file));
        }
        Ok(remarks)
    };
    let remarks: Vec<Vec<_>> = files.par_iter().map(read).collect::<Result<_>>()?;
    Ok(remarks.into_iter().flatten().collect())
}

fn add_notes(options: &Options, report: &mut Report) -> Result<()> {
    let notes = &mut report.notes;
    if options.step.is_empty() {
        notes.push(
            "Bytes by policy take more builds: give them with --step, or give a build folder."
                .into(),
        );
    }
    if let Some(bytes) = report.comparison.as_ref().and_then(|it| it.files.get(UNKNOWN_FILE)) {
        notes.push(format!(
            "{} bytes have no known file: global data, and functions without -g or logs.",
            bytes.auspex()
        ));
    }
    let Some(logs) = &options.logs else {
        notes.push("For decisions, build with AUSPEX_LOG=DIR and give --logs DIR.".into());
        return Ok(());
    };
    if !report.decisions.is_empty() && report.decisions.iter().all(|it| it.at.is_none()) {
        notes.push("The logs have no source lines. Build with -g or -Rpass=auspex.".into());
    }
    // These logs hold what a model was asked, but not its answer.
    let timed = POLICIES.iter().filter(|it| !it.is_for_size() && !it.serves_goal());
    for schema in timed.map(|it| it.schema) {
        let policy = schema.policy;
        let mut sites = 0;
        for file in files_ending(logs, &format!(".{policy}.jsonl"))? {
            sites += Log::<serde_json::Value>::read(&file, schema)?.decisions.len();
        }
        if sites > 0 && report.advice.iter().all(|advice| advice.policy != policy) {
            notes.push(format!(
                "For the choices of {policy}, build with -fsave-optimization-record and give --remarks."
            ));
        }
    }
    Ok(())
}
