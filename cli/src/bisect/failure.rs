//! The failure that is being traced: checks that the plugin causes it, and tells it in each build.

use super::Options;
use super::flakiness::Rule;
use super::trial::{Trial, Workbench};
use anyhow::{Result, bail, ensure};
use auspex_policy::bisect::{Group, Orders, Record, Stage};
use auspex_training::table::plain;
use std::collections::BTreeSet;
use std::time::Duration;

/// Without `--timeout`, a command hangs once it takes this many times as long as it did at first,
/// and a margin besides.
const PATIENCE: u32 = 10;
const TEST_MARGIN: Duration = Duration::from_secs(5);
const BUILD_MARGIN: Duration = Duration::from_secs(60);

const MUST_REBUILD: &str = "--build must compile everything afresh each time, as `make -B`, \
    `make clean all` or `cmake --build build --clean-first` do";

#[derive(Clone, Copy)]
pub struct Failure<'a> {
    build: &'a str,
    build_limit: Duration,
    /// `None` where the build itself fails.
    test: Option<Test<'a>>,
}

#[derive(Clone, Copy)]
struct Test<'a> {
    command: &'a str,
    limit: Option<Duration>,
    rule: Rule,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Fails,
    Passes,
    /// The build broke, where it is the test that should.
    Untestable,
}

#[derive(Default)]
struct Runs {
    failures: u32,
    slowest: Duration,
    /// How the last failure ended, with the end of its output.
    complaint: String,
}

impl<'a> Failure<'a> {
    /// Builds with no decision and with all. Also gives the record of the second.
    pub fn establish(options: &'a Options, bench: &mut Workbench) -> Result<(Failure<'a>, Record)> {
        let (build, runs) = (options.build.as_str(), options.runs);
        let given_limit = options.timeout;
        let stock = bench.trial(Orders::allowing(Vec::new()), None)?;
        let (ending, took) = stock.build(build, None)?;
        let complaint = format!("the build {ending} even with none of the plugin's decisions");
        ensure!(!ending.failed(), stock.with_end_of_output(complaint));
        let compiled = units(&stock.record()?)?;
        let test = options.test.as_deref();
        let count = |trial: &Trial, limit| {
            test.map_or(Ok(Runs::default()), |it| count(trial, it, limit, runs))
        };
        let without = count(&stock, given_limit)?;
        ensure!(
            without.failures < runs,
            "even with none of the plugin's decisions, the test {}\n\
             So the plugin is not the cause, unless something was not rebuilt: {MUST_REBUILD}",
            without.complaint
        );
        drop(stock);
        eprintln!("build 1, with no decision: {}", without.summary(test, runs));

        let mut failure =
            Failure { build, build_limit: took * PATIENCE + BUILD_MARGIN, test: None };
        let all = bench.trial(Orders::allowing(Group::everything()), None)?;
        let (ending, _) = all.build(build, Some(failure.build_limit))?;
        let mut summary = format!("the build {ending}");
        if !ending.failed() {
            if let Some((file, _)) = compiled.difference(&units(&all.record()?)?).next() {
                eprintln!("warning: '{}' was not compiled again; {MUST_REBUILD}", plain(file));
            }
            let Some(command) = test else {
                bail!("the build succeeds with all of the plugin's decisions; name a --test")
            };
            let limit = given_limit.or(Some(without.slowest * PATIENCE + TEST_MARGIN));
            let with = count(&all, limit)?;
            let rule = Rule::new(runs, without.failures, with.failures)?;
            (failure.test, summary) =
                (Some(Test { command, limit, rule }), with.summary(test, runs));
        }
        let record = all.record()?;
        eprintln!("build 2, with all {} decisions: {summary}", record.decisions.len());
        ensure!(
            !record.decisions.is_empty(),
            "the plugin decides nothing here, so the two builds differ by chance alone"
        );
        Ok((failure, record))
    }

    pub fn subject(&self) -> &'static str {
        if self.test.is_some() { "the test" } else { "the build" }
    }

    /// For the builds that the result rests on.
    pub fn with_at_least(mut self, runs: u32) -> Failure<'a> {
        self.test.iter_mut().for_each(|test| test.rule = test.rule.with_at_least(runs));
        self
    }

    pub fn look_for(&self, trial: &Trial) -> Result<Outcome> {
        let is_broken = trial.build(self.build, Some(self.build_limit))?.0.failed();
        let fails = match self.test {
            None => is_broken,
            Some(_) if is_broken => return Ok(Outcome::Untestable),
            Some(Test { command, limit, rule }) => {
                units(&trial.record()?)?;
                rule.is_bad(|| Ok(trial.run(command, limit)?.0.failed()))?
            }
        };
        Ok(if fails { Outcome::Fails } else { Outcome::Passes })
    }

    pub fn describe(&self, outcome: Outcome, trial: &Trial) -> String {
        match outcome {
            Outcome::Fails => format!("{} fails", self.subject()),
            Outcome::Passes => format!("{} passes", self.subject()),
            Outcome::Untestable => {
                trial.with_end_of_output("the build fails, and is passed over".into())
            }
        }
    }
}

/// What a build that succeeded has compiled.
fn units(record: &Record) -> Result<BTreeSet<(String, Stage)>> {
    ensure!(
        !record.units.is_empty(),
        "the build did not run the plugin: {MUST_REBUILD}, and hand its environment to the compiler"
    );
    Ok(record.units.iter().map(|unit| (unit.file.clone(), unit.pipeline.stage)).collect())
}

fn count(trial: &Trial, test: &str, limit: Option<Duration>, runs: u32) -> Result<Runs> {
    let mut counted = Runs::default();
    for _ in 0..runs {
        let (ending, took) = trial.run(test, limit)?;
        if ending.failed() {
            counted.failures += 1;
            counted.complaint = trial.with_end_of_output(ending.to_string());
        } else {
            counted.slowest = counted.slowest.max(took);
        }
    }
    Ok(counted)
}

impl Runs {
    fn summary(&self, test: Option<&str>, runs: u32) -> String {
        match (test, self.failures) {
            (None, _) => "the build passes".into(),
            (_, 0) => format!("the test passes {runs} of {runs} runs"),
            (_, failures) => format!("in {failures} of {runs} runs the test {}", self.complaint),
        }
    }
}
