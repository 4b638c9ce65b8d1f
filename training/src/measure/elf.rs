//! Sizes read from ELF files.

use anyhow::{Context, Result};
use object::{
    Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionFlags, SectionIndex, SectionKind,
    SymbolKind,
};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};

/// An entry in the linker's search table for `.eh_frame`.
const UNWIND_INDEX_BYTES: u64 = 8;
/// Sections that belong to the function whose code is in `.text.NAME`.
const COMPANIONS: [&str; 4] =
    [".rodata", ".gcc_except_table", ".ARM.exidx.text", ".ARM.extab.text"];

/// Together, the `text` and `data` columns of `size`.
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

pub fn parse(bytes: &[u8]) -> Result<object::File<'_>> {
    object::File::parse(bytes).context("only ELF objects can be measured")
}

impl Size {
    pub fn of(file: &object::File) -> Size {
        let mut size = Size::default();
        for section in file.sections() {
            let loaded = matches!(section.flags(), SectionFlags::Elf { sh_flags } if sh_flags & u64::from(object::elf::SHF_ALLOC) != 0);
            let name = section.name().unwrap_or_default();
            let unwinds = [".eh_frame", ".gcc_except_table", ".ARM.ex"]
                .iter()
                .any(|prefix| name.starts_with(prefix));
            *match section.kind() {
                _ if !loaded || section.kind().is_bss() => continue,
                SectionKind::Text => &mut size.code,
                _ if unwinds => &mut size.unwind,
                _ => &mut size.data,
            } += section.size();
        }
        size
    }

    pub fn of_object(bytes: &[u8]) -> Result<Size> {
        parse(bytes).map(|file| Size::of(&file))
    }

    pub fn total(self) -> u64 {
        self.code + self.data + self.unwind
    }
}

/// Each function's code, jump tables and unwind data, in an object with function sections.
pub fn function_sizes(file: &object::File) -> Result<BTreeMap<String, FunctionSize>> {
    let named: HashMap<&str, u64> = file
        .sections()
        .map(|section| (section.name().unwrap_or_default(), section.size()))
        .collect();
    let unwind_entries = unwind_entries(file)?;
    let mut sizes = BTreeMap::new();
    for symbol in file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text) {
        let Some(section) = symbol.section_index() else { continue };
        let (name, section_name) = (symbol.name()?, file.section_by_index(section)?.name()?);
        // An alias shares its function's section, but not its name.
        if section_name.starts_with(".text.")
            && section_name != ".text.startup"
            && !section_name.ends_with(name)
        {
            continue;
        }
        let companions =
            COMPANIONS.iter().filter_map(|prefix| named.get(format!("{prefix}.{name}").as_str()));
        let unwind = unwind_entries.get(&(section, symbol.address() & !1)).unwrap_or(&0);
        let bytes = symbol.size() + unwind + companions.sum::<u64>();
        sizes.insert(name.to_owned(), FunctionSize { bytes, shared: symbol.is_weak() });
    }
    Ok(sizes)
}

/// The bytes of each `.eh_frame` record, by the section and offset of the code that it describes.
fn unwind_entries(file: &object::File) -> Result<HashMap<(SectionIndex, u64), u64>> {
    let mut entries = HashMap::new();
    let Some(frames) = file.section_by_name(".eh_frame") else { return Ok(entries) };
    let (data, relocations): (_, HashMap<_, _>) = (frames.data()?, frames.relocations().collect());
    let mut start = 0;
    while let Some(&length) = data.get(start..).and_then(<[u8]>::first_chunk) {
        let length = 4 + if file.is_little_endian() {
            u32::from_le_bytes(length)
        } else {
            u32::from_be_bytes(length)
        } as u64;
        // The address of the code follows the length and the pointer to the common record.
        if let Some(relocation) = relocations.get(&(start as u64 + 8))
            && let RelocationTarget::Symbol(index) = relocation.target()
        {
            let symbol = file.symbol_by_index(index)?;
            let offset = symbol.address().wrapping_add_signed(relocation.addend());
            entries.extend(
                symbol
                    .section_index()
                    .map(|section| ((section, offset), length + UNWIND_INDEX_BYTES)),
            );
        }
        start += length as usize;
    }
    Ok(entries)
}
