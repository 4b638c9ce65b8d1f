//! Compiles the C++ shim against the LLVM that `llvm-version.txt` names.

use std::path::PathBuf;
use std::process::Command;

const LLVM: &str = include_str!("../../llvm-version.txt").trim_ascii();

fn output(program: &str, argument: &str) -> Option<String> {
    let output = Command::new(program).arg(argument).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn main() {
    println!("cargo::rerun-if-changed=shim");
    println!("cargo::rerun-if-env-changed=LLVM_CONFIG");
    println!("cargo::rustc-env=AUSPEX_LLVM={LLVM}");

    let candidates = match std::env::var("LLVM_CONFIG") {
        Ok(chosen) => vec![chosen],
        Err(_) => vec![format!("llvm-config-{LLVM}"), "llvm-config".to_owned()],
    };
    let matches = |name: &&String| {
        output(name, "--version").is_some_and(|version| version.starts_with(&format!("{LLVM}.")))
    };
    let Some(llvm_config) = candidates.iter().find(matches) else {
        println!(
            "cargo::error=found no LLVM {LLVM} as {}: install its headers (on Debian: llvm-{LLVM}-dev), or set LLVM_CONFIG to its llvm-config",
            candidates.join(" or ")
        );
        return;
    };
    let ask = |question| output(llvm_config, question).expect("llvm-config answers");

    let mut build = cc::Build::new();
    let shim = std::fs::read_dir("shim").expect("the shim's folder is readable");
    let mut sources: Vec<PathBuf> = shim.flatten().map(|entry| entry.path()).collect();
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "cpp"));
    sources.sort();
    // The shim only forwards calls, and LLVM's headers are slow to optimise.
    build.cpp(true).opt_level(1).files(sources);
    build.flag("-isystem").flag(ask("--includedir"));
    for flag in ask("--cxxflags").split_whitespace().filter(|flag| !flag.starts_with("-I")) {
        build.flag(flag);
    }
    // rustc's LLVM has no type information to link against.
    build.flag("-fno-rtti").define("NDEBUG", None).compile("shim");

    // With weak references the library still loads into another LLVM, and can say what is wrong.
    let archive =
        PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("libshim.a");
    let objcopy = PathBuf::from(ask("--bindir")).join("llvm-objcopy");
    let weakened = Command::new(&objcopy)
        .args(["--wildcard", "--weaken-symbol=*4llvm*", "--weaken-symbol=LLVM*"])
        .arg(archive)
        .status();
    assert!(weakened.is_ok_and(|status| status.success()), "{} failed", objcopy.display());
}
