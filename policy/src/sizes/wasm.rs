//! Sizes read from WebAssembly objects, modules and components.
//!
//! An object's symbols are in its `linking` section; a linked module's names are in `name`. A
//! component counts as the sum of the modules in it, at any depth.

use super::{FunctionSize, FunctionSymbol, Size};
use anyhow::{Context, Result};
use wasmparser::{
    Linking, LinkingSectionReader, Name, NameSectionReader, Parser, Payload, SymbolFlags,
    SymbolInfo, TypeRef,
};

const MALFORMED: &str = "the WebAssembly file is malformed";

#[derive(Default)]
struct Module<'a> {
    code_bytes: u64,
    imported_functions: u32,
    /// Where the first function's length field starts, and where each function ends.
    body_bounds: Vec<u64>,
    segment_bytes: Vec<u64>,
    segment_names: Vec<&'a str>,
    /// Only those that the module defines.
    symbols: Vec<Symbol<'a>>,
    /// The functions and data that it does not.
    undefined: Vec<&'a str>,
}

struct Symbol<'a> {
    name: &'a str,
    flags: SymbolFlags,
    function: Option<u32>,
}

pub fn size(bytes: &[u8]) -> Result<Size> {
    let modules = Module::all_in(bytes)?;
    let code = modules.iter().map(|module| module.code_bytes).sum();
    Ok(Size { code, data: modules.iter().map(Module::data_bytes).sum(), unwind: 0 })
}

/// All sections but the custom ones, and those that only hold other sections.
pub fn image_contents(bytes: &[u8]) -> Result<Vec<&[u8]>> {
    let mut parts = Vec::new();
    for payload in Parser::new(0).parse_all(bytes) {
        let payload = payload.context(MALFORMED)?;
        let is_holder =
            matches!(payload, Payload::ModuleSection { .. } | Payload::ComponentSection { .. });
        if let Some((1.., range)) = payload.as_section().filter(|_| !is_holder) {
            parts.push(bytes.get(range.start as usize..range.end as usize).context(MALFORMED)?);
        }
    }
    Ok(parts)
}

pub fn strong_definitions(bytes: &[u8]) -> Result<Vec<&str>> {
    let symbols = Module::all_in(bytes)?.into_iter().flat_map(|module| module.symbols);
    let not_strong = SymbolFlags::BINDING_WEAK | SymbolFlags::BINDING_LOCAL;
    let strong = symbols.filter(|symbol| !symbol.flags.intersects(not_strong));
    Ok(strong.map(|symbol| symbol.name).collect())
}

pub fn undefined_symbols(bytes: &[u8]) -> Result<Vec<&str>> {
    Ok(Module::all_in(bytes)?.into_iter().flat_map(|module| module.undefined).collect())
}

pub fn functions(bytes: &[u8]) -> Result<Vec<FunctionSymbol<'_>>> {
    let modules = Module::all_in(bytes)?;
    Ok(modules.iter().enumerate().flat_map(|(number, module)| module.functions(number)).collect())
}

impl<'a> Module<'a> {
    fn all_in(bytes: &'a [u8]) -> Result<Vec<Module<'a>>> {
        let mut modules = Vec::new();
        // No section of a component's own is one that a module reads.
        for payload in Parser::new(0).parse_all(bytes) {
            match (payload.context(MALFORMED)?, modules.last_mut()) {
                (Payload::Version { .. }, _) => modules.push(Module::default()),
                (payload, Some(module)) => module.read(payload).context(MALFORMED)?,
                (_, None) => unreachable!("a file starts with its version"),
            }
        }
        Ok(modules)
    }

    /// An object spells out its zeroed data, which the linker leaves out.
    fn data_bytes(&self) -> u64 {
        let is_zeroed = |index| {
            self.segment_names.get(index).is_some_and(|name: &&str| name.starts_with(".bss"))
        };
        let stored = self.segment_bytes.iter().enumerate().filter(|&(index, _)| !is_zeroed(index));
        stored.map(|(_, bytes)| bytes).sum()
    }

    fn functions(&self, number: usize) -> impl Iterator<Item = FunctionSymbol<'a>> {
        self.symbols.iter().filter_map(move |symbol| {
            let body = symbol.function?.checked_sub(self.imported_functions)?;
            let [start, end] = *self.body_bounds.get(body as usize..)?.first_chunk()?;
            let shared = symbol.flags.contains(SymbolFlags::BINDING_WEAK);
            Some(FunctionSymbol {
                name: symbol.name,
                place: (number, body.into()),
                names_its_section: false,
                size: FunctionSize { bytes: end - start, shared },
            })
        })
    }

    fn read(&mut self, payload: Payload<'a>) -> wasmparser::Result<()> {
        match payload {
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    let import = import?;
                    if matches!(import.ty, TypeRef::Func(_)) {
                        self.undefined.push(import.name);
                        self.imported_functions += 1;
                    }
                }
            }
            Payload::CodeSectionStart { unchecked_range: range, size, .. } => {
                self.code_bytes = range.end - range.start;
                self.body_bounds.push(range.end - u64::from(size));
            }
            Payload::CodeSectionEntry(body) => self.body_bounds.push(body.range().end),
            Payload::DataSection(segments) => {
                for segment in segments {
                    self.segment_bytes.push(segment?.data.len() as u64);
                }
            }
            Payload::CustomSection(section) => match section.name() {
                "linking" => {
                    self.read_linking(LinkingSectionReader::new(section.data_reader())?)?
                }
                "name" if self.symbols.is_empty() => {
                    self.read_names(NameSectionReader::new(section.data_reader()))?
                }
                _ => {}
            },
            _ => {}
        }
        Ok(())
    }

    fn read_linking(&mut self, linking: LinkingSectionReader<'a>) -> wasmparser::Result<()> {
        for part in linking {
            match part? {
                Linking::SegmentInfo(segments) => {
                    for segment in segments {
                        self.segment_names.push(segment?.name);
                    }
                }
                Linking::SymbolTable(symbols) => {
                    for symbol in symbols {
                        self.add_symbol(symbol?);
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn add_symbol(&mut self, symbol: SymbolInfo<'a>) {
        use SymbolInfo::*;
        let (name, flags, function) = match symbol {
            Data { name, symbol: None, .. } => return self.undefined.push(name),
            Data { name, flags, .. } => (Some(name), flags, None),
            Func { name, flags, index } => (name, flags, Some(index)),
            Global { name, flags, .. } | Event { name, flags, .. } | Table { name, flags, .. } => {
                (name, flags, None)
            }
            Section { .. } => return,
        };
        let defined = name.filter(|_| !flags.contains(SymbolFlags::UNDEFINED));
        self.symbols.extend(defined.map(|name| Symbol { name, flags, function }));
    }

    fn read_names(&mut self, names: NameSectionReader<'a>) -> wasmparser::Result<()> {
        for part in names {
            let Name::Function(functions) = part? else { continue };
            for naming in functions {
                let (naming, flags) = (naming?, SymbolFlags::BINDING_LOCAL);
                self.symbols.push(Symbol {
                    name: naming.name,
                    flags,
                    function: Some(naming.index),
                });
            }
        }
        Ok(())
    }
}
