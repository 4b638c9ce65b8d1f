//! The options with which a compile writes more than its object. A command that borrows a user's
//! flags must leave them out, since those files belong to the user's own build.

use crate::cc1;
use crate::options::{Filter, Options};
use crate::response_files;
use anyhow::Result;
use std::path::Path;

/// Others, such as `-fstack-usage`, write beside the object, which is always a temporary.
#[rustfmt::skip]
const DRIVER: Options = Options {
    alone: &["-MD", "-MMD", "-MP", "-MV", "--write-dependencies", "--write-user-dependencies"],
    with_next: &["-o", "--output", "-MF", "-MT", "-MQ", "-MJ", "-gen-cdb-fragment-path", "-dumpdir",
        "--serialize-diagnostics", "-serialize-diagnostics", "-dependency-file", "-dependency-dot",
        "-module-dependency-dir", "-aux-info", "-dumpbase", "-dumpbase-ext"],
    by_prefix: &["-o", "-aux-info=", "-fdump-", "-fopt-info", "-fprofile-note=", "-fdeps-", "-time=",
        "-fdiagnostics-format=", "-fdiagnostics-add-output=", "-fdiagnostics-set-output=",
        "--output=", "-MF", "-MT", "-MQ", "-MJ", "-save-temps", "--save-temps", "-save-stats",
        "--save-stats", "-ftime-trace", "-fproc-stat-report", "-fsave-optimization-record",
        "-foptimization-record-", "-fthin-link-bitcode=", "-fmodule-output", "-fcrash-diagnostics-dir",
        "-gen-reproducer"],
};

/// As GCC's preprocessor spells them. It also takes clang's own.
const PREPROCESSOR: Options = Options {
    alone: &[],
    with_next: &["-MD", "-MMD", "-MF", "-MT", "-MQ"],
    by_prefix: &["-MF", "-MT", "-MQ"],
};

/// GNU's, where each option that starts with `-a` asks for a listing.
const ASSEMBLER: Options =
    Options { alone: &[], with_next: &["--MD", "-o"], by_prefix: &["-a", "--MD="] };

#[rustfmt::skip]
const LINKER: Options = Options {
    alone: &["--save-temps"],
    with_next: &["-o", "--output", "-Map", "--Map", "--dependency-file", "--reproduce", "--out-implib"],
    by_prefix: &["--output=", "-Map=", "--Map=", "--map=", "--dependency-file=", "--reproduce=", "--out-implib=",
        "--why-extract=", "--print-archive-stats=", "--print-symbol-order=", "--time-trace",
        "--opt-remarks-", "--lto-obj-path=", "--save-temps="],
};

/// `flags` for clang's driver, whose response files start at `directory`, with those expanded.
pub fn without_side_outputs(flags: &[String], directory: &Path) -> Result<Vec<String>> {
    let [mut driver, mut gcc, mut assembler, mut linker] =
        [&DRIVER, &PREPROCESSOR, &ASSEMBLER, &LINKER].map(Filter::new);
    let (mut front_end, mut llvm) = (Filter::new(&cc1::FILES), Filter::new(&cc1::LLVM_FILES));
    let mut keeps = |forwarder: &str, value: &str| match forwarder {
        "-Xlinker" | "-Wl" => linker.keeps(value),
        "-Xassembler" | "-Wa" => assembler.keeps(value),
        "-Xpreprocessor" | "-Wp" => gcc.keeps(value) && front_end.keeps(value),
        "-mllvm" => llvm.keeps(value.trim_start_matches('-')),
        _ => front_end.keeps(value),
    };
    let mut kept = Vec::new();
    let mut words = response_files::expand(flags, directory)?.into_iter();
    while let Some(word) = words.next() {
        if !driver.keeps(&word) {
            continue;
        }
        if matches!(&*word, "-Xlinker" | "-Xassembler" | "-Xpreprocessor" | "-Xclang" | "-mllvm") {
            let value = words.next().filter(|value| keeps(&word, value));
            kept.extend(value.into_iter().flat_map(|value| [word.clone(), value]));
        } else if let Some((forwarder @ ("-Wl" | "-Wa" | "-Wp"), list)) = word.split_once(',') {
            let values = Vec::from_iter(list.split(',').filter(|value| keeps(forwarder, value)));
            kept.extend((!values.is_empty()).then(|| format!("{forwarder},{}", values.join(","))));
        } else if word.split_once('=').is_none_or(|(forwarder, value)| {
            !matches!(forwarder, "-Xclang" | "-mllvm") || keeps(forwarder, value)
        }) {
            kept.push(word);
        }
    }
    Ok(kept)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_options_that_write_are_dropped() {
        let flags = "-Oz -MJa.json -MF a.d -Wp,-DA,-MMD,b.d,-DB -Xclang -dependency-file -Xclang c.d \
            -Xclang -fno-common -mllvm --info-output-file -mllvm d.txt -mllvm=-ir-dump-directory=e \
            -mllvm -inline-threshold=9 -Wl,-Map,f.map -Wl,-z,now,-Map=g.map -Xlinker -s a.c \
            -Wa,-a,-ad,-alms=h.lst -Wa,-W,--MD,i.d -fdump-tree-all=j -aux-info k -ol.o";
        let flags = Vec::from_iter(flags.split_whitespace().map(String::from));
        assert_eq!(
            without_side_outputs(&flags, ".".as_ref()).unwrap().join(" "),
            "-Oz -Wp,-DA,-DB -Xclang -fno-common -mllvm -inline-threshold=9 -Wl,-z,now -Xlinker -s a.c \
             -Wa,-W"
        );
    }
}
