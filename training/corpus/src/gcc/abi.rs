//! Gives clang GCC's ABI and defaults, and checks by their predefined macros that it has them.

use super::answers::Answers;
use crate::command::{Language, Line};
use std::collections::BTreeMap;

/// Objects that differ in one of these cannot be linked, or misread each other's data.
const SAME: &str = "__ARM_PCS_VFP __ARM_EABI__ __ARM_SIZEOF_MINIMAL_ENUM __ARM_SIZEOF_WCHAR_T \
    __ARM_ARCH __ARM_FEATURE_CMSE __thumb__ __CHAR_UNSIGNED__ __BYTE_ORDER__ __SIZEOF_POINTER__ \
    __SIZEOF_INT__ __SIZEOF_LONG__ __SIZEOF_DOUBLE__ __SIZEOF_LONG_DOUBLE__ __SIZEOF_WCHAR_T__ \
    __riscv_xlen __riscv_32e __riscv_float_abi_single __riscv_float_abi_double";
/// Sets of instructions, as bits. Clang may assume fewer than GCC, but no others.
const NO_MORE: &str = "__ARM_FP __ARM_NEON __ARM_FEATURE_DSP __ARM_FEATURE_IDIV __ARM_FEATURE_FMA \
    __ARM_FEATURE_MVE __ARM_FEATURE_UNALIGNED __riscv_mul __riscv_div __riscv_atomic \
    __riscv_compressed __riscv_flen";

/// By name. That of a function-like macro ends in its parameters.
pub struct Macros(BTreeMap<String, String>);

impl Macros {
    pub fn parse(listing: &str) -> Macros {
        let definitions = listing.lines().filter_map(|line| line.strip_prefix("#define "));
        let pairs = definitions.map(|it| it.split_once(' ').unwrap_or((it, "")));
        Macros(pairs.map(|(name, value)| (name.into(), value.into())).collect())
    }

    fn text(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub fn number(&self, name: &str) -> Option<u64> {
        let text = self.text(name)?.trim_end_matches('L');
        text.strip_prefix("0x").map_or(text.parse().ok(), |hex| u64::from_str_radix(hex, 16).ok())
    }
}

/// Where the two compilers differ unless told. The user's options follow, and so override these.
pub fn defaults(
    triple: &str,
    own: &Line,
    language: Language,
    gcc: Option<&Answers>,
) -> Vec<String> {
    let is_c = language == Language::C;
    let is_bare = !triple.contains("linux");
    let (is_arm, is_riscv) = (triple.starts_with("arm"), triple.starts_with("riscv"));
    let has = |name| gcc.is_some_and(|it| it.macros.text(name).is_some());
    let version = gcc.and_then(|it| it.macros.number("__GNUC__"));
    let chosen = [
        (
            "-fomit-frame-pointer",
            own.last("-O").is_some_and(|it| it != "0") && (is_arm || is_riscv),
        ),
        ("-fno-unwind-tables", is_c && is_bare),
        ("-fno-asynchronous-unwind-tables", is_c && is_bare),
        // GCC never removes a loop of C that waits for an interrupt.
        ("-fno-finite-loops", is_c),
        ("-ffp-contract=off", has("__STRICT_ANSI__")),
        ("-fcommon", is_c && version.is_some_and(|it| it < 10)),
        ("-msmall-data-limit=8", is_riscv && is_bare),
        // Version 5 needs relocations that GNU ld has had only since 2.41.
        ("-fdebug-default-version=4", is_riscv),
        ("-fno-addrsig", true),
    ];
    let chosen = chosen.into_iter().filter(|it| it.1).map(|it| it.0.to_owned());
    let mut flags = Vec::from_iter(chosen);
    // Calls go to `memcpy`, which firmware without a C library defines, and not `__aeabi_memcpy`.
    flags.extend(["-meabi", "gnu"].into_iter().filter(|_| is_arm).map(String::from));
    let names_one = own.last("-std=").is_some() || own.has("-ansi");
    flags.extend(gcc.filter(|_| !names_one).and_then(|it| standard(&it.macros)));
    flags
}

fn standard(gcc: &Macros) -> Option<String> {
    let (language, date) = match gcc.number("__cplusplus") {
        Some(date) => ("gnu++", date),
        None => ("gnu", gcc.number("__STDC_VERSION__").unwrap_or(198_900)),
    };
    let year = if date == 199_711 { 98 } else { date / 100 % 100 };
    Some(format!("-std={language}{year:02}"))
}

/// What GCC settled on. These follow the user's options.
pub fn choices(gcc: &Macros) -> Vec<String> {
    let has = |name| gcc.text(name).is_some();
    let mut flags = Vec::new();
    if has("__arm__") {
        let has_short_enums = gcc.number("__ARM_SIZEOF_MINIMAL_ENUM") == Some(1);
        flags.push(if has_short_enums { "-fshort-enums" } else { "-fno-short-enums" });
        flags.push(if has("__thumb__") { "-mthumb" } else { "-marm" });
        flags.extend((!has("__ARM_FEATURE_UNALIGNED")).then_some("-mno-unaligned-access"));
        flags.extend(has("__ARM_FEATURE_UNALIGNED").then_some("-munaligned-access"));
    }
    flags.into_iter().map(String::from).collect()
}

pub fn differences(gcc: &Macros, clang: &Macros) -> Vec<String> {
    let differs = |name: &&str| match (gcc.number(name), clang.number(name)) {
        (Some(one), Some(other)) => one != other,
        _ => gcc.text(name) != clang.text(name),
    };
    // GCC announces conversions of half precision only where it has that type.
    const HALF_PRECISION: u64 = 2;
    let bits = |macros: &Macros, name| macros.number(name).unwrap_or(0);
    let excused =
        |name| if name == "__ARM_FP" && bits(gcc, name) != 0 { HALF_PRECISION } else { 0 };
    let has_more =
        |&name: &&'static str| bits(clang, name) & !bits(gcc, name) & !excused(name) != 0;
    let names = SAME.split(' ').filter(differs).chain(NO_MORE.split(' ').filter(has_more));
    // Without a unit clang passes floats in core registers, whatever ABI it is asked for.
    let lacks_unit = gcc.text("__ARM_PCS_VFP").is_some()
        && bits(clang, "__ARM_FP") == 0
        && bits(gcc, "__ARM_FP") != 0;
    let names = names.chain(lacks_unit.then_some("__ARM_FP"));
    let describe = |name| {
        let [gcc, clang] = [gcc, clang].map(|macros| macros.text(name).unwrap_or("undefined"));
        format!("the target would differ: {name} is {gcc} in GCC, and {clang} in clang")
    };
    names.map(describe).collect()
}

/// On bare metal `int32_t` is `long` for GCC, and `int_fast8_t` is `int`. Mangled names and the
/// layout of structures depend on that.
pub fn integer_types(gcc: &Macros, clang: &Macros) -> Vec<String> {
    fn words(name: &str) -> Vec<&str> {
        let mut words = Vec::from_iter(name.split(' ').filter(|&word| word != "int"));
        words.sort_unstable();
        words
    }
    let mut flags = Vec::new();
    for (name, own) in &gcc.0 {
        let Some(family) = name.strip_suffix("_TYPE__") else { continue };
        let is_integer = ["__INT", "__UINT", "__WINT"].iter().any(|it| family.starts_with(it));
        if !is_integer || clang.text(name).is_some_and(|other| words(other) == words(own)) {
            continue;
        }
        for ending in ["_TYPE__", "_MAX__", "_MIN__", "_WIDTH__", "_C(c)"] {
            let name = format!("{family}{ending}");
            let Some(value) = gcc.text(&name) else { continue };
            flags.extend([
                format!("-U{}", name.trim_end_matches("(c)")),
                format!("-D{name}={value}"),
            ]);
        }
    }
    flags
}

/// Code tests these to learn that it has a type, whose arithmetic GCC's library would then lack.
pub fn without_other_types(gcc: &Macros, clang: &Macros) -> Vec<String> {
    const STARTS: [&str; 5] =
        ["__FLT16_", "__BFLT16_", "__ARM_FP16_", "__SIZEOF_INT128__", "__BITINT_"];
    let promises = clang.0.keys().filter(|name| STARTS.iter().any(|start| name.starts_with(start)));
    promises.filter(|name| gcc.text(name).is_none()).map(|name| format!("-U{name}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clang_may_assume_fewer_instructions_but_no_others() {
        let with = |bits: &str| Macros::parse(&format!("#define __ARM_FP {bits}\n"));
        assert!(differences(&with("4"), &with("0x6")).is_empty());
        assert!(differences(&with("14"), &with("0x6")).is_empty());
        assert_eq!(
            differences(&with("4"), &with("0xe")),
            ["the target would differ: __ARM_FP is 4 in GCC, and 0xe in clang"]
        );
    }
}
