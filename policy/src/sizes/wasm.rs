//! Sizes read from WebAssembly objects and modules.
//!
//! An object's symbols are in its `linking` section; a linked module's names are in `name`.

use super::{FunctionSize, FunctionSymbol, Size};
use anyhow::{Context, Result, bail};

const HEADER_BYTES: usize = 8;
const MALFORMED: &str = "the WebAssembly file is malformed";

mod section {
    pub const CUSTOM: u8 = 0;
    pub const IMPORT: u8 = 2;
    pub const CODE: u8 = 10;
    pub const DATA: u8 = 11;
    // Within `name`.
    pub const FUNCTION_NAMES: u8 = 1;
    // Within `linking`.
    pub const SEGMENT_INFO: u8 = 5;
    pub const SYMBOL_TABLE: u8 = 8;
}

mod flag {
    pub const WEAK: u64 = 0x1;
    pub const LOCAL: u64 = 0x2;
    pub const UNDEFINED: u64 = 0x10;
    pub const EXPLICIT_NAME: u64 = 0x40;
}

#[derive(Default)]
struct Module<'a> {
    code_bytes: u64,
    imported_functions: u64,
    /// The bytes of each function, with its length field.
    bodies: Vec<u64>,
    segment_bytes: Vec<u64>,
    segment_names: Vec<&'a str>,
    /// Only those that the module defines.
    symbols: Vec<Symbol<'a>>,
    /// The functions and data that it does not.
    undefined: Vec<&'a str>,
}

struct Symbol<'a> {
    name: &'a str,
    flags: u64,
    function: Option<u64>,
}

pub fn size(bytes: &[u8]) -> Result<Size> {
    let module = Module::parse(bytes)?;
    // An object spells out its zeroed data, which the linker leaves out.
    let is_zeroed =
        |index| module.segment_names.get(index).is_some_and(|name: &&str| name.starts_with(".bss"));
    let stored = module.segment_bytes.iter().enumerate().filter(|&(index, _)| !is_zeroed(index));
    Ok(Size { code: module.code_bytes, data: stored.map(|(_, bytes)| bytes).sum(), unwind: 0 })
}

pub fn strong_definitions(bytes: &[u8]) -> Result<Vec<&str>> {
    let symbols = Module::parse(bytes)?.symbols.into_iter();
    let strong = symbols.filter(|symbol| symbol.flags & (flag::WEAK | flag::LOCAL) == 0);
    Ok(strong.map(|symbol| symbol.name).collect())
}

pub fn undefined_symbols(bytes: &[u8]) -> Result<Vec<&str>> {
    Ok(Module::parse(bytes)?.undefined)
}

pub fn functions(bytes: &[u8]) -> Result<Vec<FunctionSymbol<'_>>> {
    let module = Module::parse(bytes)?;
    let functions = module.symbols.iter().filter_map(|symbol| {
        let body = symbol.function?.checked_sub(module.imported_functions)?;
        let bytes = *module.bodies.get(body as usize)?;
        Some(FunctionSymbol {
            name: symbol.name,
            place: (0, body),
            names_its_section: false,
            size: FunctionSize { bytes, shared: symbol.flags & flag::WEAK != 0 },
        })
    });
    Ok(functions.collect())
}

impl<'a> Module<'a> {
    fn parse(bytes: &'a [u8]) -> Result<Module<'a>> {
        let mut module = Module::default();
        for (id, mut contents) in
            Reader(bytes.get(HEADER_BYTES..).context(MALFORMED)?).sections()?
        {
            match id {
                section::IMPORT => {
                    let imports = contents.list(Reader::imported_function)?;
                    module.undefined = imports.into_iter().flatten().collect();
                    module.imported_functions = module.undefined.len() as u64;
                }
                section::CODE => {
                    module.code_bytes = contents.0.len() as u64;
                    module.bodies = contents.list(Reader::body_bytes)?;
                }
                section::DATA => module.segment_bytes = contents.list(Reader::segment_bytes)?,
                section::CUSTOM => match contents.name()? {
                    "linking" => module.read_linking(contents)?,
                    "name" => module.read_names(contents)?,
                    _ => {}
                },
                _ => {}
            }
        }
        Ok(module)
    }

    fn read_linking(&mut self, mut linking: Reader<'a>) -> Result<()> {
        let _version = linking.number()?;
        for (id, mut contents) in linking.sections()? {
            match id {
                section::SEGMENT_INFO => {
                    self.segment_names = contents.list(Reader::segment_name)?
                }
                section::SYMBOL_TABLE => {
                    for symbol in contents.list(Reader::symbol)?.into_iter().flatten() {
                        match symbol.flags & flag::UNDEFINED {
                            0 => self.symbols.push(symbol),
                            _ => self.undefined.push(symbol.name),
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn read_names(&mut self, names: Reader<'a>) -> Result<()> {
        for (id, mut contents) in names.sections()? {
            if id == section::FUNCTION_NAMES && self.symbols.is_empty() {
                self.symbols = contents.list(|entry| {
                    let function = Some(entry.number()?);
                    Ok(Symbol { function, name: entry.name()?, flags: flag::LOCAL })
                })?;
            }
        }
        Ok(())
    }
}

/// The bytes that are still to be read.
struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn byte(&mut self) -> Result<u8> {
        self.0.split_off_first().copied().context(MALFORMED)
    }

    /// Unsigned LEB128. It also skips a signed one.
    fn number(&mut self) -> Result<u64> {
        let mut value = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte & 0x80 == 0 {
                return Ok(value);
            }
        }
        bail!(MALFORMED)
    }

    fn skip_numbers(&mut self, count: usize) -> Result<()> {
        (0..count).try_for_each(|_| self.number().map(drop))
    }

    /// Bytes that follow their length.
    fn block(&mut self) -> Result<&'a [u8]> {
        let length = usize::try_from(self.number()?)?;
        self.0.split_off(..length).context(MALFORMED)
    }

    fn name(&mut self) -> Result<&'a str> {
        str::from_utf8(self.block()?).context(MALFORMED)
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.number()?).map(|_| item(self)).collect()
    }

    fn sections(mut self) -> Result<Vec<(u8, Reader<'a>)>> {
        let mut sections = Vec::new();
        while !self.0.is_empty() {
            sections.push((self.byte()?, Reader(self.block()?)));
        }
        Ok(sections)
    }

    /// `None` for any other import.
    fn imported_function(&mut self) -> Result<Option<&'a str>> {
        const FUNCTION: u8 = 0;
        const TABLE: u8 = 1;
        const MEMORY: u8 = 2;
        let (_module, field, kind) = (self.block()?, self.name()?, self.byte()?);
        match kind {
            FUNCTION => self.skip_numbers(1)?,
            TABLE | MEMORY => {
                self.skip_numbers(usize::from(kind == TABLE))?;
                // The minimum is always there; a flag each announces a maximum and a page size.
                let optional_limits = (self.byte()? & 0b1001).count_ones();
                self.skip_numbers(1 + optional_limits as usize)?;
            }
            _global_or_tag => self.skip_numbers(2)?,
        }
        Ok((kind == FUNCTION).then_some(field))
    }

    fn body_bytes(&mut self) -> Result<u64> {
        let before = self.0.len();
        self.block()?;
        Ok((before - self.0.len()) as u64)
    }

    fn segment_bytes(&mut self) -> Result<u64> {
        const PASSIVE: u64 = 1;
        const NAMES_A_MEMORY: u64 = 2;
        let mode = self.number()?;
        self.skip_numbers(usize::from(mode == NAMES_A_MEMORY))?;
        if mode != PASSIVE {
            self.skip_offset_expression()?;
        }
        Ok(self.block()?.len() as u64)
    }

    fn skip_offset_expression(&mut self) -> Result<()> {
        const END: u8 = 0x0b;
        const GLOBAL_GET: u8 = 0x23;
        const I32_CONST: u8 = 0x41;
        const I64_CONST: u8 = 0x42;
        loop {
            match self.byte()? {
                END => return Ok(()),
                GLOBAL_GET | I32_CONST | I64_CONST => self.skip_numbers(1)?,
                _arithmetic => {}
            }
        }
    }

    fn segment_name(&mut self) -> Result<&'a str> {
        let (name, _alignment, _flags) = (self.name()?, self.number()?, self.number()?);
        Ok(name)
    }

    /// `None` for a section's symbol, and for an import.
    fn symbol(&mut self) -> Result<Option<Symbol<'a>>> {
        const FUNCTION: u8 = 0;
        const DATA: u8 = 1;
        const SECTION: u8 = 3;
        let (kind, flags) = (self.byte()?, self.number()?);
        let is_defined = flags & flag::UNDEFINED == 0;
        if kind == DATA {
            let name = self.name()?;
            // The segment, the offset and the size.
            self.skip_numbers(if is_defined { 3 } else { 0 })?;
            return Ok(Some(Symbol { name, flags, function: None }));
        }
        let function = Some(self.number()?).filter(|_| kind == FUNCTION);
        if kind == SECTION || !(is_defined || flags & flag::EXPLICIT_NAME != 0) {
            return Ok(None);
        }
        let name = self.name()?;
        Ok(is_defined.then_some(Symbol { name, flags, function }))
    }
}
