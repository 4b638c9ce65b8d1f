//! The lines that give a build what its report shows.

use crate::flags::freeze::Values;
use anyhow::Result;
use auspex_corpus::LLVM_VERSION;
use auspex_corpus::command::{Invocation, Translator};
use std::path::Path;

/// `compile` is one of the build's commands.
pub fn lines(
    build: &Path,
    compile: &Invocation,
    lto: bool,
    keep: &[String],
    values: &Values,
) -> Result<Vec<String>> {
    let quoted = |text: &str| shlex::try_quote(text).map(|it| it.into_owned());
    let settings =
        values.iter().map(|(name, value)| Ok(format!(" --set {name}={}", quoted(value)?)));
    let settings: String = settings.collect::<Result<_>>()?;
    let folder = if build.is_file() {
        build.parent().filter(|it| it.is_dir()).unwrap_or(".".as_ref())
    } else {
        build
    };
    let (is_cmake, is_meson) =
        (folder.join("CMakeCache.txt").exists(), folder.join("meson-info").exists());
    let folder = quoted(&folder.to_string_lossy())?;

    if !Translator::default().is_bare_metal_gcc(compile) {
        let flags = match lto || compile.line.has_lto() {
            true => format!("-flto $(auspex flags --link{settings})"),
            false => format!("$(auspex flags{settings})"),
        };
        let compilers =
            format!("CC=\"clang-{LLVM_VERSION} {flags}\" CXX=\"clang++-{LLVM_VERSION} {flags}\"");
        return Ok(match () {
            _ if is_cmake => {
                vec![format!("{compilers} cmake -B small"), "cmake --build small".into()]
            }
            _ if is_meson => {
                vec![format!("{compilers} meson setup small"), "meson compile -C small".into()]
            }
            _ => vec!["make clean".into(), format!("make {compilers}")],
        });
    }
    let program = &compile.tool.program;
    let name = program.with_file_name(compile.tool.prefix() + "gcc");
    let short = Path::new(name.file_name().unwrap_or_default());
    let is_on_path = crate::toolchain::find(short).is_ok_and(|found| {
        found.canonicalize().ok()
            == crate::toolchain::find(&name).ok().and_then(|it| it.canonicalize().ok())
    });
    let gcc = quoted(&(if is_on_path { short } else { program }).to_string_lossy())?;
    let kept: String =
        keep.iter().map(|it| Ok(format!(" --keep {}", quoted(it)?))).collect::<Result<_>>()?;
    let tools =
        format!("$(auspex toolchain {gcc}{}{kept}{settings})", if lto { " --lto" } else { "" });
    let path = format!("export PATH=\"{tools}:$PATH\"");
    Ok(match () {
        _ if is_cmake => vec![
            format!("cmake -C \"{tools}/auspex.cmake\" {folder}"),
            format!("cmake --build {folder} --clean-first"),
        ],
        _ if is_meson => {
            vec![path, format!("meson setup --wipe {folder} && meson compile -C {folder}")]
        }
        _ => vec![path, "make clean && make".into()],
    })
}
