//! The sections and symbols of one program, with each stored byte counted once.

use super::dwarf;
use super::names::file_name;
use anyhow::{Context, Result, ensure};
use auspex_policy::sizes::{self, Size};
use object::elf::{SHF_ALLOC, SHF_EXECINSTR, SHF_WRITE, STV_DEFAULT};
use object::{
    Architecture, File, Object, ObjectKind, ObjectSection, ObjectSymbol, SymbolFlags, SymbolKind,
};
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

/// A function's entry in `.eh_frame_hdr`.
const FRAME_INDEX_BYTES: u64 = 8;
/// The bits of a symbol's `st_other` that hold it.
const VISIBILITY: u8 = 0b11;
/// What ThinLTO puts after the name of a private function that other modules call, before a hash.
const PROMOTED: &str = ".llvm.";
/// What LLVM and GCC call the one input that LTO makes.
const LTO_UNITS: [&str; 2] = ["ld-temp.o", "<artificial>"];

#[derive(Default)]
pub struct Program {
    pub target: String,
    pub sections: Vec<Section>,
    /// Those that are private come in the order of the link.
    pub symbols: Vec<Symbol>,
    /// Why symbols lack their files or their unwind bytes.
    pub warnings: Vec<String>,
    /// Those of the shared code that could be charged to no function.
    pub unused_shared_bytes: u64,
}

pub struct Section {
    pub name: String,
    pub class: Class,
    pub bytes: u64,
    /// Those that belong to no symbol.
    pub unclaimed: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Class {
    Code,
    Data,
    Unwind,
}

#[derive(Default)]
pub struct Symbol {
    pub name: String,
    pub is_function: bool,
    /// A function's include its unwind entry.
    pub bytes: u64,
    pub is_weak: bool,
    /// Whether other files may have a namesake.
    pub is_private: bool,
    pub unit: Option<Unit>,
    pub file: Option<String>,
    /// It is local, and LTO has left no word of its input.
    pub is_from_lto: bool,
    pub extent: Range<u64>,
}

/// An input of the link, as the symbol table names it: without folders.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Unit {
    pub name: String,
    /// How many earlier inputs had this name.
    namesakes: usize,
}

impl Unit {
    pub fn may_be(&self, path: &str) -> bool {
        file_name(&self.name) == file_name(path)
    }
}

/// The same in any build.
pub fn stable_name(symbol: &str) -> &str {
    symbol.rsplit_once(PROMOTED).map_or(symbol, |(name, _)| name)
}

impl Program {
    /// With what its debug information and unwind tables add.
    pub fn read(bytes: &[u8]) -> Result<Program> {
        if sizes::is_wasm(bytes) {
            return Program::of_wasm(bytes);
        }
        ensure!(bytes.starts_with(b"\x7fELF"), "it is neither ELF nor WebAssembly");
        let file = File::parse(bytes).context("it is truncated or damaged")?;
        ensure!(file.sections().next().is_some(), "it has no table of sections");
        let mut program = Program::of_elf(&file)?;
        // An object's addresses are yet to be relocated.
        if file.kind() != ObjectKind::Relocatable {
            if let Err(error) = program.claim_frames(&file) {
                program.warnings.push(format!("its unwind tables cannot be read ({error})"));
            }
            if let Err(error) = program.find_files(&file) {
                program.warnings.push(format!("its debug information cannot be read ({error})"));
            }
        }
        if file.symbol_table().is_none() {
            program.warnings.push("it is stripped, so only exported symbols are known".into());
        }
        Ok(program)
    }

    fn of_wasm(bytes: &[u8]) -> Result<Program> {
        let symbol = |(name, size): (String, sizes::FunctionSize)| Symbol {
            name,
            is_function: true,
            bytes: size.bytes,
            is_weak: size.shared,
            ..Symbol::default()
        };
        let symbols: Vec<_> = sizes::functions_in_order(bytes)?.into_iter().map(symbol).collect();
        let (size, named) = (Size::of(bytes)?, symbols.iter().map(|it| it.bytes).sum());
        let section = |name: &str, class, bytes: u64, named| Section {
            name: name.into(),
            class,
            bytes,
            unclaimed: bytes - named,
        };
        let sections = vec![
            section("code", Class::Code, size.code, named),
            section("data", Class::Data, size.data, 0),
        ];
        Ok(Program { target: "WebAssembly".into(), sections, symbols, ..Program::default() })
    }

    fn of_elf(file: &File) -> Result<Program> {
        let mut program =
            Program { target: format!("{:?}", file.architecture()), ..Program::default() };
        let mut by_section = symbols_by_section(file)?;
        let mut kept = Vec::new();
        for section in file.sections() {
            let name = String::from_utf8_lossy(section.name_bytes()?).into_owned();
            section.data().with_context(|| format!("its section {name} is truncated"))?;
            let Some(class) = class_of(&section, &name) else { continue };
            let mut symbols = by_section.remove(&section.index().0).unwrap_or_default();
            // Of aliases, the last name gets the bytes, as C2 does among constructors.
            symbols.sort_by(|(_, one), (_, other)| precedence(one).cmp(&precedence(other)));
            let (mut free, bytes) = (section.address(), section.size());
            let (end, mut unclaimed) = (free.saturating_add(bytes), bytes);
            for (index, mut symbol) in symbols {
                let stop = symbol.extent.end.min(end);
                symbol.bytes = stop.saturating_sub(symbol.extent.start.max(free));
                if symbol.bytes > 0 {
                    (free, unclaimed) = (stop, unclaimed - symbol.bytes);
                    kept.push((index, symbol));
                }
            }
            program.sections.push(Section { name, class, bytes, unclaimed });
        }
        kept.sort_by_key(|&(index, _)| index);
        program.symbols = kept.into_iter().map(|(_, symbol)| symbol).collect();
        Ok(program)
    }

    fn claim_frames(&mut self, file: &File) -> Result<()> {
        let mut frames = dwarf::frame_bytes(file)?;
        let mut claim = |section: &str, bytes: u64| {
            let holds = |it: &&mut Section| it.name == section && it.unclaimed >= bytes;
            self.sections.iter_mut().find(holds).map_or(0, |section| {
                section.unclaimed -= bytes;
                bytes
            })
        };
        for symbol in self.symbols.iter_mut().filter(|symbol| symbol.is_function) {
            if let Some(bytes) = frames.remove(&symbol.extent.start) {
                symbol.bytes +=
                    claim(".eh_frame", bytes) + claim(".eh_frame_hdr", FRAME_INDEX_BYTES);
            }
        }
        Ok(())
    }

    fn find_files(&mut self, file: &File) -> Result<()> {
        let sources = dwarf::Sources::of(file)?;
        for symbol in self.symbols.iter_mut().filter(|symbol| symbol.is_function) {
            symbol.file = sources.at(symbol.extent.start).map(str::to_owned);
        }
        Ok(())
    }

    /// Shrinks the Arm unwind index to what `auspex evaluate` counts, which `size` holds.
    pub fn settle_at(&mut self, size: Size) {
        let total: u64 = self.sections.iter().map(|section| section.bytes).sum();
        if let Some(index) = self.sections.iter_mut().find(|it| it.name == ".ARM.exidx") {
            let excess = total.saturating_sub(size.total()).min(index.unclaimed);
            (index.bytes, index.unclaimed) = (index.bytes - excess, index.unclaimed - excess);
        }
    }
}

fn precedence(symbol: &Symbol) -> impl Ord {
    (symbol.extent.start, Reverse(symbol.bytes), symbol.is_private, Reverse(&symbol.name))
}

/// `None` unless `size` counts it as text or data. Like `size`, this takes all that is read-only.
fn class_of(section: &object::Section, name: &str) -> Option<Class> {
    let has = |flag| sizes::has_flag(section, flag);
    let is_stored = section.file_range().is_some();
    (has(SHF_ALLOC) && (is_stored || has(SHF_EXECINSTR) || !has(SHF_WRITE))).then(|| {
        if has(SHF_EXECINSTR) {
            Class::Code
        } else if sizes::is_unwind_section(name) {
            Class::Unwind
        } else {
            Class::Data
        }
    })
}

/// Each with its place in the symbol table.
fn symbols_by_section(file: &File) -> Result<BTreeMap<usize, Vec<(usize, Symbol)>>> {
    let is_stripped = file.symbol_table().is_none();
    let (mut sections, mut namesakes) = (BTreeMap::<_, Vec<_>>::new(), HashMap::new());
    let mut unit = None;
    for entry in if is_stripped { file.dynamic_symbols() } else { file.symbols() } {
        let name = String::from_utf8_lossy(entry.name_bytes()?);
        if entry.kind() == SymbolKind::File {
            let namesakes = *namesakes.entry(name.clone()).and_modify(|it| *it += 1).or_insert(0);
            // GNU ld lists the hidden symbols of all inputs under an empty name.
            let is_input = !name.is_empty() && !LTO_UNITS.contains(&&*name);
            unit = is_input.then(|| Unit { name: name.into(), namesakes });
            continue;
        }
        // The address of a thread's variable is an offset into no one section.
        let is_counted = entry.size() > 0 && entry.kind() != SymbolKind::Tls;
        let Some(section) = entry.section_index().filter(|_| is_counted) else { continue };
        let is_function = entry.kind() == SymbolKind::Text;
        let thumb_bit = u64::from(is_function && file.architecture() == Architecture::Arm);
        let is_hidden = matches!(entry.flags(), SymbolFlags::Elf { st_other, .. } if st_other & VISIBILITY != STV_DEFAULT);
        let unit = unit.clone().filter(|_| entry.is_local());
        let address = entry.address() & !thumb_bit;
        let symbol = Symbol {
            name: stable_name(&name).to_owned(),
            is_function,
            bytes: entry.size(),
            is_weak: entry.is_weak(),
            is_private: unit.is_some() && (!is_hidden || name.contains(PROMOTED)),
            is_from_lto: entry.is_local() && unit.is_none() && !is_hidden,
            unit,
            file: None,
            extent: address..address.saturating_add(entry.size()),
        };
        sections.entry(section.0).or_default().push((entry.index().0, symbol));
    }
    Ok(sections)
}
