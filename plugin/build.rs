//! Compiles the recorder to the bitcode that `AUSPEX_RECORD` puts in each object. Without clang the
//! bitcode is empty, and only that setting fails.

use std::path::{Path, PathBuf};
use std::process::Command;

const LLVM: &str = include_str!("../llvm-version.txt").trim_ascii();
const SOURCES: &str = "src/parallel/profile/recorder";

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("cargo sets {name}"))
}

fn tools() -> Option<PathBuf> {
    let chosen = std::env::var("LLVM_CONFIG").ok();
    let names = chosen.into_iter().chain([format!("llvm-config-{LLVM}"), "llvm-config".into()]);
    let answers = names.filter_map(|name| Command::new(name).arg("--bindir").output().ok());
    let folders = answers.map(|it| PathBuf::from(String::from_utf8_lossy(&it.stdout).trim()));
    folders.take(1).find(|folder| folder.join("clang").exists())
}

fn run(command: &mut Command) {
    assert!(command.status().is_ok_and(|status| status.success()), "{command:?} failed");
}

fn compile(tools: &Path, bitcode: &Path) {
    let text = bitcode.with_extension("ll");
    let mut clang = Command::new(tools.join("clang"));
    let foreign = Some(variable("TARGET")).filter(|target| *target != variable("HOST"));
    clang.current_dir(SOURCES).args(foreign.map(|target| format!("--target={target}")));
    run(clang.args(["-O2", "-fPIC", "-S", "-emit-llvm", "recorder.c", "-o"]).arg(&text));
    // Its flags would be merged with the user's, and clash with them or turn their hardening off.
    let whole = std::fs::read_to_string(&text).expect("clang has written it");
    let lines = Vec::from_iter(whole.lines().filter(|line| !line.starts_with("!llvm.")));
    std::fs::write(&text, lines.join("\n")).expect("OUT_DIR is writable");
    run(Command::new(tools.join("llvm-as")).arg(text).arg("-o").arg(bitcode));
}

fn main() {
    println!("cargo::rerun-if-changed={SOURCES}");
    println!("cargo::rerun-if-env-changed=LLVM_CONFIG");
    let bitcode = Path::new(&variable("OUT_DIR")).join("recorder.bc");
    match tools() {
        Some(tools) => compile(&tools, &bitcode),
        None => {
            println!("cargo::warning=found no clang {LLVM}, so AUSPEX_RECORD will not work");
            std::fs::write(bitcode, []).expect("OUT_DIR is writable");
        }
    }
}
