//! Sizes read from WebAssembly objects and modules.
//!
//! An object's symbols are in its `linking` section; a linked module's names are in `name`.

use super::{FunctionSize, FunctionSymbol, Size};
use anyhow::{Context, Result};
use wasmparser::{
    Linking, LinkingSectionReader, Name, NameSectionReader, Parser, Payload, SymbolFlags,
    SymbolInfo, TypeRef,
};

#[derive(Default)]
struct Module<'a> {
    code_bytes: u64,
    /// Of all sections but the custom ones.
    standard_bytes: u64,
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
    let module = Module::parse(bytes)?;
    // An object spells out its zeroed data, which the linker leaves out.
    let is_zeroed =
        |index| module.segment_names.get(index).is_some_and(|name: &&str| name.starts_with(".bss"));
    let stored = module.segment_bytes.iter().enumerate().filter(|&(index, _)| !is_zeroed(index));
    Ok(Size { code: module.code_bytes, data: stored.map(|(_, bytes)| bytes).sum(), unwind: 0 })
}

pub fn image_bytes(bytes: &[u8]) -> Result<u64> {
    Ok(Module::parse(bytes)?.standard_bytes)
}

pub fn strong_definitions(bytes: &[u8]) -> Result<Vec<&str>> {
    let symbols = Module::parse(bytes)?.symbols.into_iter();
    let not_strong = SymbolFlags::BINDING_WEAK | SymbolFlags::BINDING_LOCAL;
    let strong = symbols.filter(|symbol| !symbol.flags.intersects(not_strong));
    Ok(strong.map(|symbol| symbol.name).collect())
}

pub fn undefined_symbols(bytes: &[u8]) -> Result<Vec<&str>> {
    Ok(Module::parse(bytes)?.undefined)
}

pub fn functions(bytes: &[u8]) -> Result<Vec<FunctionSymbol<'_>>> {
    let module = Module::parse(bytes)?;
    let functions = module.symbols.iter().filter_map(|symbol| {
        let body = symbol.function?.checked_sub(module.imported_functions)?;
        let [start, end] = *module.body_bounds.get(body as usize..)?.first_chunk()?;
        let shared = symbol.flags.contains(SymbolFlags::BINDING_WEAK);
        Some(FunctionSymbol {
            name: symbol.name,
            place: (0, body.into()),
            names_its_section: false,
            size: FunctionSize { bytes: end - start, shared },
        })
    });
    Ok(functions.collect())
}

impl<'a> Module<'a> {
    fn parse(bytes: &'a [u8]) -> Result<Module<'a>> {
        let mut module = Module::default();
        let mut payloads = Parser::new(0).parse_all(bytes);
        let outcome = payloads.try_for_each(|payload| module.read(payload?));
        outcome.context("the WebAssembly file is malformed").map(|()| module)
    }

    fn read(&mut self, payload: Payload<'a>) -> wasmparser::Result<()> {
        if let Some((1.., range)) = payload.as_section() {
            self.standard_bytes += range.end - range.start;
        }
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
