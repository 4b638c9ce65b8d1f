//! Sizes read from ELF and WebAssembly files, whether objects or linked.

mod elf;
mod wasm;

pub use elf::{has_flag, is_unwind_section};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// For ELF, together the `text` and `data` columns of `size`. For WebAssembly, the code section
/// and the initialised data segments.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Size {
    pub code: u64,
    pub data: u64,
    pub unwind: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FunctionSize {
    pub bytes: u64,
    /// Other objects may hold a copy, of which the linker keeps one.
    pub shared: bool,
}

impl Size {
    pub fn of(bytes: &[u8]) -> Result<Size> {
        if is_wasm(bytes) { wasm::size(bytes) } else { elf::size(bytes) }
    }

    pub fn total(self) -> u64 {
        self.code + self.data + self.unwind
    }
}

/// All that a linked file loads or stores, without symbols and debug information.
pub fn image_bytes(bytes: &[u8]) -> Result<u64> {
    Ok(image_contents(bytes)?.iter().map(|part| part.len() as u64).sum())
}

/// Those bytes, section by section.
pub fn image_contents(bytes: &[u8]) -> Result<Vec<&[u8]>> {
    if is_wasm(bytes) { wasm::image_contents(bytes) } else { elf::image_contents(bytes) }
}

/// What each function adds to a program, by its name in IR. Aliases are left out.
///
/// Jump tables and exception tables count only in an object with function sections.
pub fn function_sizes(bytes: &[u8]) -> Result<BTreeMap<String, FunctionSize>> {
    Ok(functions_in_order(bytes)?.into_iter().collect())
}

/// The same with the outliners on: the bytes of each body that they made are divided among the calls
/// to it. Without function sections, the callers are not known, and pay nothing.
pub fn charged_function_sizes(bytes: &[u8]) -> Result<BTreeMap<String, FunctionSize>> {
    let mut sizes = function_sizes(bytes)?;
    if is_wasm(bytes) {
        return Ok(sizes);
    }
    let symbols = elf::functions(bytes)?;
    let is_listed =
        |it: &&FunctionSymbol| it.names_its_section && sizes.contains_key(in_ir(it.name));
    let owners = symbols.iter().filter(is_listed).map(|it| (it.place.0, in_ir(it.name)));
    let (owners, mut callers) = (BTreeMap::from_iter(owners), BTreeMap::<&str, Vec<&str>>::new());
    for (from, to) in elf::references(bytes)? {
        if let (Some(&caller), Some(&body)) = (owners.get(&from), owners.get(&to))
            && is_shared_body(body)
            && !is_shared_body(caller)
        {
            callers.entry(body).or_default().push(caller);
        }
    }
    for (body, callers) in callers {
        let (bytes, count) = (sizes.remove(body).unwrap_or_default().bytes, callers.len() as u64);
        for (index, caller) in (0..).zip(callers) {
            sizes.entry(caller.into()).or_default().bytes += (bytes + index) / count;
        }
    }
    Ok(sizes)
}

fn is_shared_body(name: &str) -> bool {
    ["OUTLINED_FUNCTION_", "auspex.fragment"].iter().any(|start| name.starts_with(start))
}

fn in_ir(name: &str) -> &str {
    name.strip_prefix(PRIVATE_PREFIX).unwrap_or(name)
}

/// The same by position, which keeps apart the namesakes in a linked file.
pub fn functions_in_order(bytes: &[u8]) -> Result<Vec<(String, FunctionSize)>> {
    let symbols = if is_wasm(bytes) { wasm::functions(bytes) } else { elf::functions(bytes) }?;
    // Nothing marks an alias. Where no section names the function, the last name is taken, which
    // tells a constructor or destructor (C2, D2) from its alias (C1, D1).
    let mut by_place = BTreeMap::new();
    for symbol in &symbols {
        let kept = by_place.entry(symbol.place).or_insert(symbol);
        if (symbol.names_its_section, symbol.name) > (kept.names_its_section, kept.name) {
            *kept = symbol;
        }
    }
    Ok(by_place.into_values().map(|symbol| (in_ir(symbol.name).into(), symbol.size)).collect())
}

/// The symbols that an object defines for others, apart from weak ones.
pub fn strong_definitions(bytes: &[u8]) -> Result<Vec<&str>> {
    if is_wasm(bytes) { wasm::strong_definitions(bytes) } else { elf::strong_definitions(bytes) }
}

/// The symbols that an object needs from others. The linker's own are left out.
pub fn undefined_symbols(bytes: &[u8]) -> Result<Vec<&str>> {
    if is_wasm(bytes) { wasm::undefined_symbols(bytes) } else { elf::undefined_symbols(bytes) }
}

pub fn is_wasm(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\0asm")
}

/// What LLVM puts before the name of a function with private linkage.
const PRIVATE_PREFIX: &str = ".L";

/// A function, or an alias of one.
struct FunctionSymbol<'a> {
    name: &'a str,
    /// A section and a position in it, which aliases share.
    place: (usize, u64),
    names_its_section: bool,
    size: FunctionSize,
}
