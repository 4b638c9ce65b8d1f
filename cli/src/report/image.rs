//! What one build of a program needs: flash, RAM, stack, and bytes on the way to the device.

use super::program::Program;
use super::stack::{self, Stack};
use super::{code, shared_code};
use crate::compressed;
use anyhow::Result;
use auspex_policy::sizes;
use object::elf::{PT_LOAD, SHF_ALLOC, SHF_EXECINSTR, SHF_TLS, SHF_WRITE};
use object::read::elf::{ElfFile, FileHeader, ProgramHeader};
use object::{File, Object, ObjectSection};
use serde::Serialize;
use std::ops::Range;

pub const STOCK: &str = "Stock";
pub const AUSPEX: &str = "Auspex";

#[derive(Clone, Serialize)]
pub struct Image {
    pub build: String,
    pub flash_bytes: u64,
    /// `None` for WebAssembly, like the stack.
    pub ram_bytes: Option<u64>,
    pub compressed_bytes: u64,
    pub stack: Option<Stack>,
    /// Whether the linker found room for it.
    pub fits: bool,
}

/// A program in which shared code has been charged to its users, and its figures.
pub struct Measured {
    pub program: Program,
    pub image: Image,
}

impl Measured {
    /// `program` is what was read from `bytes`.
    pub fn of(build: &str, mut program: Program, bytes: &[u8]) -> Result<Measured> {
        let usage = code::usage(bytes, &program).unwrap_or_else(|reason| {
            program.warnings.push(format!("its stack is not measured, because {reason:#}"));
            None
        });
        let image = Image {
            build: build.into(),
            flash_bytes: program.sections.iter().map(|section| section.bytes).sum(),
            ram_bytes: File::parse(bytes).ok().as_ref().map(ram_bytes),
            compressed_bytes: compressed::bytes(bytes)?,
            stack: usage.as_ref().and_then(|usage| stack::deepest(&program.symbols, usage)),
            fits: true,
        };
        shared_code::charge(&mut program, &usage.unwrap_or_default());
        Ok(Measured { program, image })
    }
}

impl Image {
    /// Adds another project of the same build.
    pub fn add(&mut self, other: Image) {
        self.flash_bytes += other.flash_bytes;
        self.compressed_bytes += other.compressed_bytes;
        self.ram_bytes = self.ram_bytes.zip(other.ram_bytes).map(|(one, other)| one + other);
        self.stack = self.stack.take().into_iter().chain(other.stack).max_by_key(|it| it.bytes);
    }
}

/// Variables, whatever a script reserves, and code that is copied before it runs.
fn ram_bytes(file: &File) -> u64 {
    let copied = match file {
        File::Elf32(elf) => copied_ranges(elf),
        File::Elf64(elf) => copied_ranges(elf),
        _ => Vec::new(),
    };
    let is_in_ram = |section: &object::Section| {
        let has = |flag| sizes::has_flag(section, flag);
        let is_copied = copied.iter().any(|range| range.contains(&section.address()));
        let is_stored = section.file_range().is_some();
        // A thread's zeroed variables take no room in the image's own memory.
        has(SHF_ALLOC)
            && (is_stored || !has(SHF_TLS))
            && (is_copied || has(SHF_WRITE) && !has(SHF_EXECINSTR))
    };
    file.sections().filter(is_in_ram).fold(0, |sum, section| section.size().saturating_add(sum))
}

fn copied_ranges<Header: FileHeader>(elf: &ElfFile<Header>) -> Vec<Range<u64>> {
    let endian = elf.endian();
    let loaded = elf.elf_program_headers().iter().filter(|it| it.p_type(endian) == PT_LOAD);
    let fields = loaded.map(|it| {
        [it.p_vaddr(endian), it.p_paddr(endian), it.p_memsz(endian)].map(Into::<u64>::into)
    });
    let moved = fields.filter(|[runs_at, stored_at, _]| runs_at != stored_at);
    moved.map(|[start, _, bytes]| start..start.saturating_add(bytes)).collect()
}
