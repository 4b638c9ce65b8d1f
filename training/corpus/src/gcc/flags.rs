//! What becomes of each of GCC's options.

use crate::command::Argument;
use std::collections::HashSet;

pub enum Kind {
    /// It shapes the code or chooses the headers, so both compilers are asked about it.
    Code,
    /// It means the same to clang.
    Passed,
    /// It is about GCC's messages or listings.
    Dropped,
    ForTheLink,
}

/// In these lists a final `*` stands for any ending.
const FOR_THE_LINK: &str = "-L* -l* -T* -Wl,* -Xlinker -u -e -z -s -r -static* -shared* -rdynamic \
    -nostartfiles -nostdlib* -nodefaultlibs -nolibc -pie -no-pie --entry* -fuse-ld=* \
    -fuse-linker-plugin -fno-use-linker-plugin --oslib=* --crt0=* --gc-sections";
const DROPPED: &str = "-w -Werror -Werror=* -Werror-* -pedantic-errors -pipe -Wa,-a* -Wa,--MD* \
    -Wa,-g* -Wa,--gdwarf* -save-temps* -aux-info -dump* -fdump-* -fopt-info* -fcallgraph-info* \
    -fdiagnostics-* -fno-diagnostics-* -fanalyzer* -fmax-errors=* -fcyclomatic-complexity --param*";
const CODE: &str = "-f* -m* -O* -g* -std=* -ansi -p -pg -B* -nostdinc* -specs=* --*";
/// Only GCC's driver reads them, and what they do shows in its answers.
const FOR_THE_DRIVER: &str = "-specs=* --specs=* --sysroot* -B* -nostdinc* --picolibc-*";

/// Clang takes these, and means something else by them, or needs a library of its own for them.
const NOT_THE_SAME: &str = "-fprofile-* -ftest-coverage --coverage -p -pg -fsanitize* -fopenmp* \
    -fplugin* -fauto-profile* -fbranch-probabilities -mfpu=auto -misa-spec=* -mthumb-interwork";

/// Without these, a program does the same.
const HARMLESS: &str = "-g* -mtune=* -mfpu=auto -mabi=lp64 -misa-spec=* -mthumb-interwork \
    -mno-thumb-interwork -mslow-flash-data -msched-prolog -mno-sched-prolog -mfix-cortex-m3-ldrd \
    -mno-fix-cortex-m3-ldrd -masm-syntax-unified -mbranch-cost=* -mshorten-memrefs -mexplicit-relocs \
    -mno-explicit-relocs -mriscv-attribute -mno-riscv-attribute -mdiv -mno-div -mfdiv -mplt -mno-plt \
    -mmemcpy -mno-memcpy -malign-data=* -mpoke-function-name -mlittle-endian -fprofile-use* \
    -finline-limit* -fprofile-correction -fauto-profile* -fbranch-probabilities -fwhole-program \
    -fstrict-volatile-bitfields -fno-enforce-eh-specs -ftrack-macro-expansion* -fmessage-length=* \
    -fno-canonical-system-headers -fno-gnu-unique -fno-working-directory -fworking-directory";
/// Of the options that GCC lists as its optimiser's, those that a program can depend on.
const SEMANTIC: &str = "-fsingle-precision-constant -fshort-* -fpack-struct* -fharden* \
    -fstack-* -fcx-* -fsignaling-nans -fexcess-precision* -ffloat-store -fnon-call-exceptions \
    -freg-struct-return -fpcc-struct-return -fzero-call-used-regs* -ftrivial-auto-var-init* \
    -fno-toplevel-reorder -fno-lifetime-dse -fkeep-* -fpatchable-function-entry*";

fn is_in(list: &str, option: &str) -> bool {
    let fits = |it: &str| it.strip_suffix('*').map_or(it == option, |it| option.starts_with(it));
    list.split(' ').any(fits)
}

pub fn kind(argument: &Argument) -> Kind {
    match argument.first() {
        "--output" | "-fsyntax-only" => Kind::Passed,
        option if is_in(FOR_THE_LINK, option) => Kind::ForTheLink,
        option if is_in(DROPPED, option) => Kind::Dropped,
        option if is_in(CODE, option) => Kind::Code,
        _ => Kind::Passed,
    }
}

pub fn is_for_the_driver(argument: &Argument) -> bool {
    is_in(FOR_THE_DRIVER, argument.first())
}

/// Whether GCC's macros, headers or added options may depend on it. None of these writes a file.
pub fn sways_answers(argument: &Argument) -> bool {
    const OPTIONS: &str = "-m* -O* -std=* -ansi -fshort-* -fno-short-* -fsigned-char \
        -fno-signed-char -funsigned-char -fno-unsigned-char -ffreestanding -fhosted";
    is_for_the_driver(argument) || is_in(OPTIONS, argument.first())
}

/// `None` for one that is tried as it is, and no words for one that is dropped.
pub fn for_clang(option: &str, triple: &str) -> Option<Vec<String>> {
    let words: &[&str] = match option {
        // GCC's -Os puts size before all else, as only -Oz does in clang.
        "-Os" => &["-Oz"],
        "-fsingle-precision-constant" => &["-Xclang=-cl-single-precision-constant"],
        "-mabi=lp64" if triple.starts_with("aarch64") => &[],
        _ if unit_of(option).is_some() => {
            let parts = option.split('+').filter(|part| !part.starts_with("fp"));
            return Some(vec![Vec::from_iter(parts).join("+")]);
        }
        _ if option.ends_with(".small-multiply") => &[option.trim_end_matches(".small-multiply")],
        _ if is_in(NOT_THE_SAME, option) => &[],
        _ => return None,
    };
    Some(words.iter().map(|&word| word.to_owned()).collect())
}

/// The floating-point unit in a Cortex-M's `-march`, whose suffixes mean other units to clang.
pub fn unit_of(option: &str) -> Option<&'static str> {
    let mut parts = option.strip_prefix("-march=")?.split('+');
    Some(match (parts.next()?, parts.rfind(|part| part.starts_with("fp"))?) {
        ("armv7e-m", "fp") => "-mfpu=fpv4-sp-d16",
        ("armv7e-m", "fpv5") | ("armv8-m.main", "fp") => "-mfpu=fpv5-sp-d16",
        ("armv7e-m" | "armv8-m.main", "fp.dp") => "-mfpu=fpv5-d16",
        _ => return None,
    })
}

/// `optimisers` gives the names in `gcc --help=optimizers`.
pub fn is_harmless<'a>(option: &str, optimisers: impl FnOnce() -> &'a HashSet<String>) -> bool {
    let name = option.split('=').next().unwrap_or(option).replacen("-fno-", "-f", 1);
    is_in(HARMLESS, option) || !is_in(SEMANTIC, option) && optimisers().contains(&name)
}

/// Vendors name the same bare-metal targets in ways that clang does not know.
pub fn clang_triple(triple: &str) -> String {
    let processor = triple.split('-').next().unwrap_or_default();
    let is_bare = !triple.contains("linux") && is_in("elf eabi embed", last_part(triple));
    match processor {
        "riscv" if is_bare => "riscv32-unknown-elf".into(),
        "riscv32" | "riscv64" if is_bare => format!("{processor}-unknown-elf"),
        "arm" | "aarch64" if is_bare => format!("{processor}-none-{}", last_part(triple)),
        _ => triple.into(),
    }
}

fn last_part(triple: &str) -> &str {
    triple.rsplit('-').next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_options_that_no_program_depends_on_are_harmless() {
        let listed = HashSet::from(["-ftree-sra", "-fharden-compares"].map(String::from));
        let options =
            ["-fno-tree-sra", "-mtune=x", "-fharden-compares", "-fnew", "-mpic-register=r9"];
        assert_eq!(
            options.map(|it| is_harmless(it, || &listed)),
            [true, true, false, false, false]
        );
    }

    #[test]
    fn vendors_triples_become_clangs() {
        for (vendor, clang) in [
            ("riscv-none-embed", "riscv32-unknown-elf"),
            ("riscv64-zephyr-elf", "riscv64-unknown-elf"),
            ("arm-zephyr-eabi", "arm-none-eabi"),
            ("arm-linux-gnueabihf", "arm-linux-gnueabihf"),
        ] {
            assert_eq!(clang_triple(vendor), clang);
        }
    }
}
