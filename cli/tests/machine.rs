//! `auspex machine`. No test depends on how fast this machine is.

use auspex_policy::machine::Machine;
use std::process::Command;

fn auspex_machine() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_auspex"));
    command.arg("machine").env_remove("OMP_THREAD_LIMIT");
    command
}

#[test]
fn the_file_is_one_that_the_plugin_reads_and_has_each_team() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("here.json");
    let status = auspex_machine().env("OMP_NUM_THREADS", "5").arg("-o").arg(&file).status();
    assert!(status.unwrap().success());
    let machine = Machine::read(&file).unwrap();
    assert_eq!(machine.cores, 5);
    assert_eq!(Vec::from_iter(machine.teams.iter().map(|team| team.threads)), [2]);
}

#[test]
fn a_single_core_is_described_on_standard_output() {
    let output = auspex_machine().env("OMP_NUM_THREADS", "1").output().unwrap();
    assert_eq!(Machine::parse(str::from_utf8(&output.stdout).unwrap()).unwrap().cores, 1);
}

#[test]
fn threads_that_outnumber_the_cores_get_a_warning() {
    let threads = 2 * std::thread::available_parallelism().unwrap().get();
    let output = auspex_machine().env("OMP_NUM_THREADS", threads.to_string()).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("so the costs are too high"));
}

#[test]
fn a_missing_clang_is_named() {
    let output = auspex_machine().args(["--clang", "no-such-clang"]).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot run no-such-clang"));
}
