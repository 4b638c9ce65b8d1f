//! The layout of a sweep's folder, and the plan in it.

use crate::sweep::build::Source;
use anyhow::{Context, Result, ensure};
use auspex_policy::files::{create_folder, write_whole};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

const VERSION: u32 = 1;

pub const DESCRIPTION: &str = "plan.json";
// run.sh has these names too.
pub const RUNNER: &str = "run.sh";
pub const SCRIPT: &str = "plan.sh";
pub const PROBE: &str = "probe";
pub const LIBRARIES: &str = "lib";
pub const MACHINE: &str = "results/machine.json";
const RESULTS: &str = "results";

#[derive(Serialize, Deserialize)]
pub struct Plan {
    version: u32,
    pub program: String,
    /// None for a program that was built elsewhere.
    pub sources: Vec<Source>,
    pub inputs: Vec<Vec<String>>,
    pub repeats: u32,
    max_runs: u32,
}

/// One of the files that `run.sh` writes for the input at `index`.
pub fn result_file(folder: &Path, index: usize, extension: &str) -> PathBuf {
    folder.join(RESULTS).join(format!("{}.{extension}", index + 1))
}

impl Plan {
    pub fn new(
        program: String,
        sources: Vec<Source>,
        inputs: Vec<Vec<String>>,
        repeats: u32,
        max_runs: u32,
    ) -> Plan {
        Plan { version: VERSION, program, sources, inputs, repeats, max_runs }
    }

    pub fn read(folder: &Path) -> Result<Plan> {
        let read = || -> Result<Plan> {
            let plan: Plan = serde_json::from_slice(&std::fs::read(folder.join(DESCRIPTION))?)?;
            let version = plan.version;
            ensure!(
                version == VERSION,
                "it is version {version}, and this release reads {VERSION}"
            );
            Ok(plan)
        };
        read().with_context(|| {
            format!(
                "'{}' is not an unpacked bundle: cannot use its {DESCRIPTION}",
                folder.display()
            )
        })
    }

    /// The program runs in `directory`, which is absolute or within `folder`.
    pub fn write(&self, folder: &Path, directory: &Path) -> Result<()> {
        let directory = directory.to_str().context("the current folder's name is not UTF-8")?;
        let Plan { repeats, max_runs, inputs, .. } = self;
        let mut script = format!(
            "repeats={repeats}\nmax_runs={max_runs}\ninputs={}\nCDPATH='' cd {} || exit\n",
            inputs.len(),
            shlex::try_quote(directory)?
        );
        for input in inputs {
            script += &format!("measure {}\n", shlex::try_join(input.iter().map(String::as_str))?);
        }
        write_whole(&folder.join(SCRIPT), script.as_bytes())?;
        write_whole(&folder.join(RUNNER), include_bytes!("run.sh"))?;
        write_whole(&folder.join(DESCRIPTION), &serde_json::to_vec_pretty(self)?)?;
        create_folder(&folder.join(RESULTS))
    }
}
