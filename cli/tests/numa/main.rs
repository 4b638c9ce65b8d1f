//! The commands of the `numa` policy, on synthetic topologies and files that stand for registers.
//! No test depends on how fast this machine is. Needs `cargo build --release` first.

mod launch;
mod model;
mod prefetchers;
mod sweep;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// CPUs 0 to 7 are the cores' first threads, and 8 to 15 their second ones.
const TWO_NODES: &str =
    "package:2 numa:1 core:4 pu:2(indexes=0,8,1,9,2,10,3,11,4,12,5,13,6,14,7,15)";
const ONE_NODE: &str = "numa:1 core:2 pu:1";
const TINY: &str = "package:2 numa:1 core:1 pu:1";

struct Folder(tempfile::TempDir);

/// Standard output, then standard error.
fn ended(command: &mut Command, code: i32) -> (String, String) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(status.code(), Some(code), "{command:?}: {stderr}");
    (stdout, stderr)
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no '{part}' in:\n{text}");
}

impl Folder {
    fn new() -> Folder {
        Folder(tempfile::Builder::new().prefix("it's numa").tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    fn command(&self, program: &Path, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.0).args(shlex::split(arguments).unwrap());
        let inherited = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        let openmp = inherited.filter(|name| name.contains("MP_") && name != "OMP_WAIT_POLICY");
        for variable in auspex_policy::settings::variables().chain(openmp) {
            command.env_remove(variable);
        }
        command
    }

    fn auspex(&self, topology: &str, arguments: &str) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_auspex").as_ref(), arguments);
        command.env("HWLOC_SYNTHETIC", topology).env_remove("HWLOC_THISSYSTEM");
        command
    }

    fn clang(&self, arguments: &str) -> Command {
        self.command(&auspex_corpus::llvm_tool("clang").unwrap(), &format!("-fopenmp {arguments}"))
    }

    /// It writes its advice to `advice/`.
    fn advising_clang(&self, arguments: &str) -> Command {
        let plugin = Path::new(env!("CARGO_BIN_EXE_auspex")).with_file_name("libauspex.so");
        let mut clang = self.clang(&format!("-O2 {arguments}"));
        clang.arg(format!("-fpass-plugin={}", plugin.display())).env("AUSPEX_ADVICE", "advice");
        clang
    }

    /// With the model in `models`, or the embedded one.
    fn advise(&self, source: &str, models: &str) {
        ended(self.advising_clang(&format!("-c {source}")).env("AUSPEX_MODELS", models), 0);
    }
}
