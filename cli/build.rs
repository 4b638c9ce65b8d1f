//! `cargo install` copies only programs, so from a git URL the command has to carry the plugin.

use std::path::{Path, PathBuf};
use std::process::Command;

fn variable(name: &str) -> PathBuf {
    std::env::var_os(name).unwrap_or_else(|| panic!("cargo sets {name}")).into()
}

/// Cargo keeps a revision in `git/checkouts/REPOSITORY/REVISION` of its home.
fn is_cargos_checkout(workspace: &Path) -> bool {
    workspace.ancestors().nth(2).is_some_and(|folder| folder.ends_with("git/checkouts"))
}

/// Stable Cargo cannot hand one package's shared library to another, so this is a build of its own.
fn build_plugin(workspace: &Path, folder: &Path) -> PathBuf {
    let mut cargo = Command::new(variable("CARGO"));
    cargo.current_dir(workspace).env("CARGO_BUILD_BUILD_DIR", folder);
    // The workspace, so that dependencies get their tested features. This package has no library,
    // and the plugin does not need the trainer's.
    cargo.args(["build", "--release", "--locked", "--workspace", "--lib"]);
    cargo.args(["--exclude", "auspex-training", "--target-dir"]).arg(folder);
    let mut output = folder.to_owned();
    let target = variable("TARGET");
    if target != variable("HOST") {
        cargo.arg("--target").arg(&target);
        output.push(target);
    }
    assert!(cargo.status().is_ok_and(|status| status.success()), "cannot build the plugin");
    output.join("release/libauspex.so")
}

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let (package, out) = (variable("CARGO_MANIFEST_DIR"), variable("OUT_DIR"));
    let workspace = package.parent().expect("the package lies in the workspace");
    let carried = out.join("carried-plugin");
    if is_cargos_checkout(workspace) {
        std::fs::copy(build_plugin(workspace, &out.join("plugin")), carried).map(drop)
    } else {
        std::fs::write(carried, [])
    }
    .expect("OUT_DIR is writable");
}
