//! Sizes read from ELF files.

use super::{FunctionSize, FunctionSymbol, PRIVATE_PREFIX, Size};
use anyhow::{Context, Result};
use object::{
    Architecture, Endian, File, Object, ObjectKind, ObjectSection, ObjectSymbol, RelocationFlags,
    RelocationTarget, Section, SectionFlags, SectionIndex, SectionKind, SymbolKind,
};
use std::collections::{BTreeSet, HashMap};

/// An entry in `.ARM.exidx`, or in the linker's search table for `.eh_frame`.
const UNWIND_INDEX_BYTES: usize = 8;
/// What the linker takes from a RISC-V call to anything within a megabyte.
const RELAXED_CALL_BYTES: u64 = 4;
/// The second word of an `.ARM.exidx` entry for a function that no exception passes through.
const CANNOT_UNWIND: u32 = 1;
const UNWIND_SECTIONS: [&str; 3] = [".eh_frame", ".gcc_except_table", ".ARM.ex"];
/// What LLVM may put between `.text` and a function's name.
const TEMPERATURES: [&str; 6] = ["", ".unlikely", ".startup", ".hot", ".exit", ".unknown"];

fn parse(bytes: &[u8]) -> Result<File<'_>> {
    File::parse(bytes).context("only ELF and WebAssembly files can be measured")
}

pub fn size(bytes: &[u8]) -> Result<Size> {
    let file = parse(bytes)?;
    let mut size = Size::default();
    for section in file.sections().filter(is_stored_and_loaded) {
        let name = section.name()?;
        if section.kind() == SectionKind::Text {
            size.code += section.size();
        } else if name == ".ARM.exidx" && file.kind() != ObjectKind::Relocatable {
            // lld merges a run of "cannot unwind" entries only when it follows another, as it does
            // after a program's start-up code. Without that, the first object would keep its own.
            let mut entries = arm_entries_unwind(&file, &section)?;
            entries.dedup_by(|this, previous| !*this && !*previous);
            size.unwind += (entries.len() * UNWIND_INDEX_BYTES) as u64;
        } else if is_unwind_section(name) {
            size.unwind += section.size();
        } else {
            size.data += section.size();
        }
    }
    Ok(size)
}

pub fn image_contents(bytes: &[u8]) -> Result<Vec<&[u8]>> {
    parse(bytes)?.sections().filter(is_stored_and_loaded).map(|it| Ok(it.data()?)).collect()
}

pub fn is_unwind_section(name: &str) -> bool {
    UNWIND_SECTIONS.iter().any(|prefix| name.starts_with(prefix))
}

/// `flag` is one of ELF's `SHF_*`.
pub fn has_flag(section: &Section, flag: u32) -> bool {
    matches!(section.flags(), SectionFlags::Elf { sh_flags } if sh_flags & u64::from(flag) != 0)
}

fn is_stored_and_loaded(section: &Section) -> bool {
    has_flag(section, object::elf::SHF_ALLOC) && !section.kind().is_bss()
}

/// For each entry of an `.ARM.exidx` section, whether its function can be unwound.
fn arm_entries_unwind(file: &File, section: &Section) -> Result<Vec<bool>> {
    let entries = section.data()?.chunks_exact(UNWIND_INDEX_BYTES);
    Ok(entries.map(|entry| word(file, entry, 4) != Some(CANNOT_UNWIND)).collect())
}

fn word(file: &File, data: &[u8], offset: usize) -> Option<u32> {
    Some(file.endianness().read_u32_bytes(*data.get(offset..)?.first_chunk()?))
}

pub fn strong_definitions(bytes: &[u8]) -> Result<Vec<&str>> {
    let file = parse(bytes)?;
    let strong = file.symbols().filter(|it| it.is_definition() && it.is_global() && !it.is_weak());
    Ok(strong.map(|symbol| symbol.name()).collect::<Result<_, _>>()?)
}

pub fn undefined_symbols(bytes: &[u8]) -> Result<Vec<&str>> {
    let file = parse(bytes)?;
    let undefined = file.symbols().filter(|it| it.is_undefined() && it.is_global());
    let mut names = undefined.map(|symbol| symbol.name()).collect::<Result<Vec<_>, _>>()?;
    names.retain(|&name| name != "_GLOBAL_OFFSET_TABLE_");
    Ok(names)
}

pub fn functions(bytes: &[u8]) -> Result<Vec<FunctionSymbol<'_>>> {
    let file = parse(bytes)?;
    let (tables, frames) = (table_sizes(&file)?, frame_sizes(&file)?);
    let relaxed_calls = relaxed_calls(&file);
    let thumb_bit = u64::from(file.architecture() == Architecture::Arm);
    let mut functions = Vec::new();
    let mut add = |name, section: &Section, address, code: u64, shared| -> Result<()> {
        let section_name = section.name()?;
        let own_suffix = section_name.strip_prefix(".text").filter(|it| names_function(it, name));
        let mut bytes = code + frames.get(&(section.index(), address)).unwrap_or(&0);
        let calls =
            relaxed_calls.range((section.index().0, address)..(section.index().0, address + code));
        bytes -= RELAXED_CALL_BYTES * calls.count() as u64;
        if let Some(suffix) = own_suffix {
            let companions = [
                format!(".rodata{suffix}"),
                format!(".gcc_except_table.{name}"),
                format!(".ARM.exidx{section_name}"),
                format!(".ARM.extab{section_name}"),
            ];
            bytes += companions.iter().filter_map(|it| tables.get(it.as_str())).sum::<u64>();
        }
        functions.push(FunctionSymbol {
            name,
            place: (section.index().0, address),
            names_its_section: own_suffix.is_some(),
            size: FunctionSize { bytes, shared },
        });
        Ok(())
    };
    for symbol in file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text) {
        let Some(index) = symbol.section_index() else { continue };
        let (section, address) = (file.section_by_index(index)?, symbol.address() & !thumb_bit);
        add(symbol.name()?, &section, address, symbol.size(), symbol.is_weak())?;
    }
    // A private function has no symbol on most targets, but its section bears its name.
    for section in file.sections().filter(|section| section.kind() == SectionKind::Text) {
        let name = section.name()?;
        if let Some(dot) = name.find(&format!(".{PRIVATE_PREFIX}")) {
            add(&name[dot + 1..], &section, 0, section.size(), false)?;
        }
    }
    Ok(functions)
}

/// For each relocation in code, its section and that of its symbol.
pub fn references(bytes: &[u8]) -> Result<Vec<(usize, usize)>> {
    let (file, mut references) = (parse(bytes)?, Vec::new());
    for section in file.sections().filter(|section| section.kind() == SectionKind::Text) {
        for (_, relocation) in section.relocations() {
            let RelocationTarget::Symbol(index) = relocation.target() else { continue };
            let target = file.symbol_by_index(index)?.section_index();
            references.extend(target.map(|target| (section.index().0, target.0)));
        }
    }
    Ok(references)
}

/// The section and offset of each RISC-V call that the linker may shorten.
fn relaxed_calls(file: &File) -> BTreeSet<(usize, u64)> {
    let mut calls = BTreeSet::new();
    for section in file.sections().filter(|_| file.architecture() == Architecture::Riscv32) {
        let mut call = None;
        for (offset, relocation) in section.relocations() {
            match relocation.flags() {
                RelocationFlags::Elf { r_type: object::elf::R_RISCV_CALL_PLT } => {
                    call = Some(offset)
                }
                RelocationFlags::Elf { r_type: object::elf::R_RISCV_RELAX }
                    if call == Some(offset) =>
                {
                    calls.insert((section.index().0, offset));
                }
                _ => {}
            }
        }
    }
    calls
}

/// Whether `.text` followed by `suffix` is the section that LLVM makes for `function` alone.
fn names_function(suffix: &str, function: &str) -> bool {
    let temperature = suffix.strip_suffix(function).and_then(|rest| rest.strip_suffix('.'));
    temperature.is_some_and(|temperature| TEMPERATURES.contains(&temperature))
}

/// The bytes of each section that reach the program, by name.
fn table_sizes<'a>(file: &File<'a>) -> Result<HashMap<&'a str, u64>> {
    let mut sizes = HashMap::new();
    for section in file.sections() {
        let name = section.name()?;
        let is_merged_away =
            name.starts_with(".ARM.exidx") && !arm_entries_unwind(file, &section)?.contains(&true);
        if !is_merged_away {
            *sizes.entry(name).or_default() += section.size();
        }
    }
    Ok(sizes)
}

/// The bytes of each `.eh_frame` record, by the section and offset of the code that it describes.
fn frame_sizes(file: &File) -> Result<HashMap<(SectionIndex, u64), u64>> {
    let mut sizes = HashMap::new();
    let Some(frames) = file.section_by_name(".eh_frame") else { return Ok(sizes) };
    let (data, relocations): (_, HashMap<_, _>) = (frames.data()?, frames.relocations().collect());
    let mut start = 0;
    while let Some(length) = word(file, data, start) {
        let length = 4 + length as usize;
        // The address of the code follows the length and the pointer to the common record.
        let field = start + 8;
        if let Some(relocation) = relocations.get(&(field as u64))
            && let RelocationTarget::Symbol(index) = relocation.target()
            && let symbol = file.symbol_by_index(index)?
            && let Some(section) = symbol.section_index()
        {
            let in_place = word(file, data, field).filter(|_| relocation.has_implicit_addend());
            let addend = in_place.map_or(relocation.addend(), i64::from);
            let address = symbol.address().wrapping_add_signed(addend);
            sizes.insert((section, address), (length + UNWIND_INDEX_BYTES) as u64);
        }
        start += length;
    }
    Ok(sizes)
}
