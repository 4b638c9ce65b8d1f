//! `auspex sweep heat` and `auspex sweep speed`: the user's own build, under a survey.

use anyhow::{Context, Result, ensure};
use auspex_policy::files::create_folder;
use auspex_policy::heat::{self, COUNTS_EXTENSION};
use auspex_policy::schema::Schema;
use auspex_policy::settings::variable;
use auspex_training::folders::files_ending;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The folder for this program's logs and counts. Later runs of the program add to it
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Builds from clean with `auspex flags`, and for `heat` runs the tests or benchmarks
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

pub fn run(schema: &Schema, options: &Options) -> Result<()> {
    let (policy, folder) = (schema.policy, std::path::absolute(&options.output)?);
    create_folder(&folder)?;
    let (program, arguments) = options.command.split_first().expect("clap requires a command");
    let mut command = Command::new(program);
    command.args(arguments).env(variable("survey"), policy).env(variable("log"), &folder);
    let status = command.status().with_context(|| format!("cannot run '{}'", program.display()))?;
    ensure!(status.success(), "'{}' failed: {status}", program.display());

    let modules = files_ending(&folder, &format!(".{policy}.jsonl"))?.len();
    ensure!(
        modules > 0,
        "nothing was surveyed: the command must compile with -Oz or -Os, and call `auspex flags` itself"
    );
    let has_counts = !files_ending(&folder, &format!(".{COUNTS_EXTENSION}"))?.is_empty();
    ensure!(
        has_counts || policy != heat::SCHEMA.policy,
        "no counts were written: the command must also run the program, and let it exit"
    );
    eprintln!("surveyed {modules} modules into '{}'", options.output.display());
    Ok(())
}
