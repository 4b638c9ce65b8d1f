//! The link that rustc asks for under `auspex flags --rustc --link`.

use anyhow::{Context, Result};
use std::convert::Infallible;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

/// What rustc asks for at the levels 2, `s` and `z`.
const FOR_SPEED: &str = "-plugin-opt=O2";

/// After fat LTO, rustc has optimised the program at the user's level. To do that again would
/// unroll the standard library's loops, which are marked for speed.
pub fn without_second_optimising(arguments: Vec<OsString>) -> Vec<OsString> {
    let is_unmerged_crate = |argument: &OsString| {
        let name = Path::new(argument).file_name().unwrap_or_default().to_string_lossy();
        name.ends_with(".rlib") && !name.starts_with("libcompiler_builtins-")
    };
    if arguments.iter().any(is_unmerged_crate) {
        return arguments;
    }
    let lowered = |argument: OsString| match argument.to_str() {
        Some(FOR_SPEED) => vec!["-plugin-opt=O1".into(), "--lto-CGO2".into()],
        Some(text) if text.starts_with("-Wl,") => {
            vec![text.replace(FOR_SPEED, "-plugin-opt=O1,--lto-CGO2").into()]
        }
        _ => vec![argument],
    };
    arguments.into_iter().flat_map(lowered).collect()
}

/// For a hosted target, rustc expects a C compiler, which knows the start files and the libraries.
pub fn through_cc(folder: &Path, arguments: &[OsString]) -> Result<Infallible> {
    let mut cc = Command::new("cc");
    cc.arg("-B").arg(folder.join("")).args(arguments).arg("-fuse-ld=lld");
    Err(cc.exec()).context("cannot run cc")
}
