//! The names of new functions, which every assembler must read as plain symbols.

use auspex_llvm::Function;

/// `suffix` after the function's own name, or after what can be kept of it.
pub fn derived(function: Function, suffix: &str) -> String {
    stem(function.name()) + suffix
}

fn stem(name: &[u8]) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_.$".contains(&byte);
    // The first byte keeps an `asm` label from being mangled. An `@` would start a version.
    let bytes = name.strip_prefix(b"\x01").unwrap_or(name).iter();
    let plain: String =
        bytes.map(|&byte| if is_plain(byte) { byte as char } else { '_' }).collect();
    let starts_well = plain.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
    if starts_well && !may_be_register(&plain) { plain } else { format!("auspex.{plain}") }
}

/// AArch64 reads what follows `v0.`, `pn8.` or `za.` as the shape of a vector.
fn may_be_register(name: &str) -> bool {
    let head = name.split('.').next().unwrap_or_default();
    let is_numbered = head.bytes().any(|byte| byte.is_ascii_digit());
    (head.len() <= 5 && is_numbered) || head.eq_ignore_ascii_case("za")
}
