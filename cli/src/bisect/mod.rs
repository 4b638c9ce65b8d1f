//! `auspex bisect`: rebuilds the user's project with fewer and fewer of the plugin's decisions,
//! until those that are left are all needed to make it fail.

mod failure;
mod finding;
mod flakiness;
mod narrow;
mod reproducer;
mod shell;
mod trial;

use anyhow::{Context, Result, bail, ensure};
use auspex_policy::bisect::{Group, Orders, Record};
use failure::{Failure, Outcome};
use finding::Finding;
use reproducer::Reproducer;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;
use trial::{FLAGS_ALONE, LINES_AND_FLAGS, Workbench};

const EXAMPLES: &str = "\
Examples:
  auspex bisect --build 'make -B -j8' --test 'make check'
  auspex bisect --build 'cmake --build build --clean-first' --test 'ctest --test-dir build -R parser'
  auspex bisect --build 'ninja -t clean && ninja' --test ./flaky-test --runs 20 --timeout 30
  auspex bisect --build 'make clean all'    # where the build itself fails

Run it with the flags and the AUSPEX_* settings of the failing build. It takes about
log2(decisions) + 8 builds, and leaves the last of them in the build folder.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// A shell command that compiles and links everything afresh, with the plugin
    #[arg(long, value_name = "COMMAND")]
    build: String,
    /// A shell command that exits with 0 if the program works
    #[arg(long, value_name = "COMMAND")]
    test: Option<String>,
    /// A new folder for the reproducer [default: auspex-reproducer, numbered if that is taken]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// How often to run the test on the first two builds, to learn how flaky it is
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    runs: u32,
    /// A test that runs for longer has failed [default: ten times what it takes to pass, and 5]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
}

fn seconds(text: &str) -> Result<Duration> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).context("expected a number of seconds above 0")
}

pub fn run(options: &Options) -> Result<()> {
    let folder = reproducer::free_folder(options.output.as_deref())?;
    let bench = &mut Workbench::new()?;
    let (failure, record) = Failure::establish(options, bench)?;
    let careful = failure.with_at_least(options.runs);
    let suspects = narrow::narrow(groups(record), |allowed: &_| probe(bench, failure, allowed))?;
    let culprits = narrow::prune(suspects, |allowed: &_| probe(bench, careful, allowed))?;
    let (mut finding, reproducer) = confirm(bench, careful, culprits)?;

    let mut orders = Orders::allowing(Group::everything());
    orders.remedies.push(finding.remedy());
    let (number, trial) = (bench.builds + 1, bench.trial(orders, None)?);
    let outcome = careful.look_for(&trial)?;
    eprintln!("build {number}, with {}: {}", finding.setting(), failure.describe(outcome, &trial));
    finding.remedy_suffices = outcome == Outcome::Passes;

    // Before the reproducer, so that the result outlives a failure to write that.
    write!(std::io::stdout(), "{finding}")?;
    reproducer.write(&folder, &finding, options)?;
    let hint = "Your build folder holds the last of these builds: rebuild it from clean.";
    Ok(writeln!(std::io::stdout(), "The reproducer is in {}.\n{hint}", folder.display())?)
}

fn groups(record: Record) -> Vec<Group> {
    record.decisions.into_iter().map(|decision| decision.group).collect()
}

fn probe(bench: &mut Workbench, failure: Failure, allowed: &[Group]) -> Result<Option<Vec<Group>>> {
    let (number, trial) = (bench.builds + 1, bench.trial(Orders::allowing(allowed.into()), None)?);
    let outcome = failure.look_for(&trial)?;
    let taken = groups(trial.record()?);
    let count = finding::decisions(taken.len());
    eprintln!("build {number}, with {count}: {}", failure.describe(outcome, &trial));
    Ok((outcome == Outcome::Fails).then_some(taken))
}

/// Builds with the culprits alone, and keeps their modules. Line tables may hide the failure.
fn confirm(
    bench: &mut Workbench,
    failure: Failure,
    culprits: Vec<Group>,
) -> Result<(Finding, Reproducer)> {
    ensure!(
        !culprits.is_empty(),
        "{} has failed with no decision at all, so it is flaky; raise --runs",
        failure.subject()
    );
    let mut orders = Orders::allowing(culprits.clone());
    orders.keep = culprits.iter().map(|culprit| culprit.names[0].clone()).collect();
    for driver_edits in [LINES_AND_FLAGS, FLAGS_ALONE] {
        let (number, trial) = (bench.builds + 1, bench.trial(orders.clone(), Some(driver_edits))?);
        let outcome = failure.look_for(&trial)?;
        eprintln!("build {number}, to confirm: {}", failure.describe(outcome, &trial));
        let record = trial.record()?;
        if outcome == Outcome::Fails
            && let Some(finding) = Finding::new(failure.subject(), &culprits, &record)
        {
            return Ok((finding, Reproducer::gather(record, &trial)?));
        }
    }
    bail!(
        "{} does not fail again with the decisions that were found; either it is flaky, and needs \
         more --runs, or the names of its files or functions change from build to build",
        failure.subject()
    )
}
