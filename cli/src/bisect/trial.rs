//! One build of the user's project under orders, and the runs of its test.

use super::shell::{Ending, Shell};
use anyhow::{Context, Result};
use auspex_corpus::process;
use auspex_policy::bisect::{Orders, Record, VARIABLE};
use auspex_policy::files::create_folder;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};
use tempfile::TempDir;

/// Clang's driver edits its command line by this. The first flag gives decisions their lines, and
/// with the second the plugin finds itself in a process whose arguments are those of `-cc1`.
const DRIVER_EDITS: &str = "CCC_OVERRIDE_OPTIONS";
pub const LINES_AND_FLAGS: &str = "^-gline-tables-only ^-fno-integrated-cc1";
pub const FLAGS_ALONE: &str = "^-fno-integrated-cc1";

pub struct Workbench {
    shell: Shell,
    scratch: TempDir,
    pub builds: usize,
}

pub struct Trial<'a> {
    shell: &'a Shell,
    /// Deleted with the trial: a large build's record is large too.
    pub folder: PathBuf,
    variables: Vec<(&'static str, OsString)>,
}

impl Workbench {
    pub fn new() -> Result<Workbench> {
        let scratch = tempfile::Builder::new().prefix("auspex-bisect-").tempdir();
        let scratch = scratch.context("cannot create a temporary folder")?;
        Ok(Workbench { shell: Shell::new()?, scratch, builds: 0 })
    }

    pub fn trial(&mut self, mut orders: Orders, driver_edits: Option<&str>) -> Result<Trial<'_>> {
        self.builds += 1;
        let folder = std::path::absolute(self.scratch.path().join(self.builds.to_string()))?;
        create_folder(&folder)?;
        let file = folder.join("orders.json");
        orders.folder = Some(folder.clone());
        orders.write(&file)?;
        // A cache sees no orders, so it must not answer for this build, nor hand it to a later one.
        // sccache cannot be turned off, but its keys hold these, for C and for Rust.
        let mut variables = vec![
            (VARIABLE, file.into()),
            ("CCACHE_DISABLE", "1".into()),
            ("SCCACHE_C_CUSTOM_CACHE_BUSTER", folder.clone().into()),
            ("CARGO_AUSPEX_BISECT", folder.clone().into()),
        ];
        if let Some(edits) = driver_edits {
            let users = std::env::var(DRIVER_EDITS).unwrap_or_default();
            let all = format!("#{edits} {}", users.trim_start_matches('#'));
            variables.push((DRIVER_EDITS, all.into()));
        }
        Ok(Trial { shell: &self.shell, folder, variables })
    }
}

impl Trial<'_> {
    /// How the command ended, and how long it took. A test gets the orders too, as it may compile.
    pub fn run(&self, text: &str, limit: Option<Duration>) -> Result<(Ending, Duration)> {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", text]);
        // These builds are nothing to learn from.
        command.envs(self.variables.iter().cloned()).env_remove("AUSPEX_LOG");
        let start = Instant::now();
        let ending = self.shell.run(&mut command, limit, &self.log())?;
        Ok((ending, start.elapsed()))
    }

    /// A full disk is an error, or it would be blamed on a decision.
    pub fn build(&self, text: &str, limit: Option<Duration>) -> Result<(Ending, Duration)> {
        let (ending, took) = self.run(text, limit)?;
        if ending.failed() {
            process::check_disk(&self.output()).context("the build cannot write its output")?;
        }
        Ok((ending, took))
    }

    /// Of the last command.
    pub fn output(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.log()).unwrap_or_default()).into_owned()
    }

    pub fn with_end_of_output(&self, message: String) -> String {
        process::with_end_of_log(message, &self.log())
    }

    pub fn record(&self) -> Result<Record> {
        Record::read(&self.folder)
    }

    fn log(&self) -> PathBuf {
        self.folder.join("output")
    }
}

impl Drop for Trial<'_> {
    fn drop(&mut self) {
        _ = std::fs::remove_dir_all(&self.folder);
    }
}
