//! Cuts a `clang -cc1` command in two: source to bitcode, and bitcode to object.

use crate::options::{Filter, Options};
use std::path::Path;

/// Ends every list of back-end flags, so that a truncated `.cmd` file is noticed.
pub const LAST_FLAG: &str = "-emit-obj";

/// Options that write files.
#[rustfmt::skip]
pub const FILES: Options = Options {
    alone: &["-sys-header-deps", "-MP", "-MV", "-module-file-deps", "-emit-symbol-graph"],
    with_next: &["-o", "-dependency-file", "-dependency-dot", "-MT", "-header-include-file",
        "-split-dwarf-file", "-split-dwarf-output", "-stack-usage-file", "-opt-record-file",
        "-opt-record-format", "-opt-record-passes", "-serialize-diagnostic-file",
        "-diagnostic-log-file", "-module-dependency-dir", "-dumpdir", "-as-secure-log-file",
        "-coverage-notes-file", "-analyzer-dump-egraph"],
    by_prefix: &["-fthin-link-bitcode=", "-ftime-trace", "-stats-file=", "-coverage-notes-file=",
        "-save-temps", "-fmodule-output=", "-fmodules-cache-path=", "-fixit", "--symbol-graph-dir=",
        "-dump-minimization-hints=", "-analyzer-dump-egraph="],
};

/// The same among the values of `-mllvm`, without their dashes.
#[rustfmt::skip]
pub const LLVM_FILES: Options = Options {
    alone: &[],
    with_next: &["info-output-file", "ir-dump-directory", "print-on-crash-path", "dot-cfg-dir",
        "opt-bisect-print-ir-path", "pass-remarks-output", "lto-pass-remarks-output", "training-log",
        "regalloc-training-log"],
    by_prefix: &["info-output-file=", "ir-dump-directory=", "print-on-crash-path=", "dot-cfg-dir=",
        "opt-bisect-print-ir-path=", "pass-remarks-output=", "lto-pass-remarks-output=",
        "training-log=", "regalloc-training-log=", "print-changed=dot-cfg"],
};

/// What else neither half may have: options that print reports, or choose the output.
#[rustfmt::skip]
const OUTPUTS: Options = Options {
    alone: &["-emit-obj", "-emit-llvm", "-emit-llvm-bc", "-emit-llvm-uselists", "-S", "-H", "-v", "-w",
        "-flto-unit", "-fsplit-lto-unit", "-funified-lto", "-ffat-lto-objects",
        "-fwhole-program-vtables", "-fvirtual-function-elimination"],
    with_next: &[],
    by_prefix: &["-W", "-R", "-flto", "-fthinlto-index=", "-fembed-bitcode", "-ftime-report",
        "-object-file-name=", "-fcolor-diagnostics"],
};

/// What only the front end reads. Most of these name paths of the original machine.
#[rustfmt::skip]
const FRONT_END: Options = Options {
    alone: &[],
    with_next: &["-x", "-I", "-D", "-U", "-include", "-include-pch", "-imacros", "-isystem",
        "-iquote", "-idirafter", "-isysroot", "-internal-isystem", "-internal-externc-isystem",
        "-c-isystem", "-cxx-isystem", "-resource-dir", "-ivfsoverlay", "-working-directory"],
    by_prefix: &["-I", "-D", "-U", "-fmodule-file=", "-fmodule-map-file=", "-fmacro-prefix-map="],
};

/// Options whose file the back end reads.
pub const INPUT_FILES: &[&str] = &[
    "-fpass-plugin=",
    "-fprofile-instrument-use-path=",
    "-fprofile-sample-use=",
    "-fprofile-remapping-file=",
    "-fprofile-list=",
    "-fsanitize-ignorelist=",
];

fn without(sets: &[&'static Options], flags: &[String]) -> Vec<String> {
    let mut filters: Vec<Filter> = sets.iter().map(|set| Filter::new(set)).collect();
    let (mut llvm_files, mut kept) = (Filter::new(&LLVM_FILES), Vec::new());
    let mut is_wanted = |value: &&String| {
        let name = value.trim_start_matches('-');
        llvm_files.keeps(name)
            && !name.starts_with("auspex")
            && !name.starts_with("lto-embed-bitcode")
    };
    let mut flags = flags.iter();
    while let Some(flag) = flags.next() {
        if flag == "-mllvm" || flag == "-target-feature" {
            // The value may look like an option: RISC-V has the feature `-v`.
            let value = flags.next().filter(&mut is_wanted);
            kept.extend(value.into_iter().flat_map(|value| [flag.clone(), value.clone()]));
        } else if filters.iter_mut().all(|filter| filter.keeps(flag)) {
            kept.push(flag.clone());
        }
    }
    kept
}

pub fn triple(command: &[String]) -> &str {
    let position = command.iter().rposition(|flag| flag == "-triple");
    position.and_then(|at| command.get(at + 1)).map_or("", String::as_str)
}

/// The processor of a triple, with all versions of 32-bit Arm as one and those of x86 as another.
pub fn architecture(triple: &str) -> &str {
    match triple.split('-').next().unwrap_or_default() {
        "arm64" => "aarch64",
        "i386" | "i486" | "i586" | "i686" => "x86",
        name if name.starts_with("armeb") || name.starts_with("thumbeb") => "armeb",
        name if name.starts_with("arm") || name.starts_with("thumb") => "arm",
        name => name,
    }
}

/// The file that `flag` has the back end read, if any.
pub fn input_file(flag: &str) -> Option<&Path> {
    INPUT_FILES.iter().find_map(|option| flag.strip_prefix(option)).map(Path::new)
}

/// The language of the command's input, as `-x` names it.
pub fn language(command: &[String]) -> Option<&str> {
    let position = command.iter().rposition(|flag| flag == "-x")?;
    command.get(position + 1).map(String::as_str)
}

/// The command that writes unoptimised `bitcode`, and nothing outside the folder of that file.
pub fn front_end_flags(command: &[String], directory: &Path, bitcode: &Path) -> Vec<String> {
    let mut flags = without_auspex(without(&[&FILES, &OUTPUTS], command));
    read_headers_from_source(&mut flags, directory);
    // The order of uses sways the optimiser, so the object is the same only if it is kept.
    flags
        .extend(["-emit-llvm-bc", "-disable-llvm-passes", "-emit-llvm-uselists"].map(String::from));
    // Also silences what clang rejects by default and GCC accepts.
    flags.push("-Wno-everything".into());
    let module_cache = bitcode.with_file_name("modules");
    flags.push(format!("-fmodules-cache-path={}", module_cache.display()));
    flags.extend(["-o".into(), bitcode.display().to_string()]);
    flags
}

/// The flags that compile the bitcode as `command`, run in `directory`, would have.
pub fn back_end_flags(command: &[String], directory: &Path) -> Vec<String> {
    // The driver puts the input last, after its language.
    let options = match command {
        [options @ .., x, _language, _input] if x == "-x" => options,
        options => options,
    };
    let mut flags = without_auspex(without(&[&FILES, &OUTPUTS, &FRONT_END], options));
    for flag in &mut flags {
        if let Some(option) = INPUT_FILES.iter().find(|option| flag.starts_with(**option)) {
            let file = directory.join(&flag[option.len()..]);
            if file.exists() {
                *flag = format!("{option}{}", file.display());
            }
        }
    }
    flags.extend(["-w".into(), LAST_FLAG.into()]);
    flags
}

/// `-I` for each folder in which `command`'s assembler finds the files that it includes.
pub fn assembler_folders(command: &[String], directory: &Path) -> Vec<String> {
    let is_folder = |pair: &&[String]| ["-I", "-iquote", "-isystem"].contains(&&*pair[0]);
    let named = command.windows(2).filter(is_folder).map(|pair| directory.join(&pair[1]));
    [directory.to_owned()]
        .into_iter()
        .chain(named)
        .map(|it| format!("-I{}", it.display()))
        .collect()
}

/// The trainer decides when Auspex runs, so a build that already uses it must not load it.
fn without_auspex(mut flags: Vec<String>) -> Vec<String> {
    let is_auspex = |path: &str| {
        let name = Path::new(path).file_name().unwrap_or_default();
        name.to_string_lossy().contains("auspex")
    };
    flags.retain(|flag| !flag.strip_prefix("-fpass-plugin=").is_some_and(is_auspex));
    while let Some(at) = flags.windows(2).position(|pair| pair[0] == "-load" && is_auspex(&pair[1]))
    {
        flags.drain(at..at + 2);
    }
    flags
}

/// A precompiled header may be unbuilt, stale or another compiler's, so use the header itself.
fn read_headers_from_source(flags: &mut Vec<String>, directory: &Path) {
    let Some(at) = flags.windows(2).position(|pair| pair[0] == "-include-pch") else {
        return;
    };
    let header = Path::new(&flags[at + 1]).with_extension("");
    let is_included = flags
        .windows(2)
        .any(|pair| pair[0] == "-include" && Path::new(&pair[1]).file_name() == header.file_name());
    if is_included {
        flags.drain(at..at + 2);
    } else if directory.join(&header).is_file() {
        flags.splice(at..at + 2, ["-include".into(), header.display().to_string()]);
    }
}
