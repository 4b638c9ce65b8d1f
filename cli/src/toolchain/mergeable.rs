//! Which objects LTO may take in, so that the link still means what it does without LTO.
//!
//! LTO turns many objects into one, and sees only the references that C makes. So an object stays
//! whole if its name, a section's name or some assembly may matter to the link. Its own code is
//! then linked, which also keeps alive all that it refers to.

use super::loaded::Loaded;
use super::script::{Scripts, identifiers};
use auspex_policy::sizes::has_flag;
use object::elf::SHF_ALLOC;
use object::{File, Object, ObjectSection, ObjectSymbol, SymbolKind};
use std::collections::{BTreeMap, BTreeSet};

/// Those that LLVM puts code and data in by itself. Under LTO each symbol has a section of its own,
/// whose name starts like one of the first two rows.
const PER_SYMBOL: [&str; 9] =
    [".text", ".rodata", ".data", ".bss", ".sdata", ".sbss", ".srodata", ".tdata", ".tbss"];
const UNWINDING: [&str; 3] = [".ARM.exidx", ".ARM.extab", ".gcc_except_table"];
const SHARED: [&str; 4] = [".init_array", ".fini_array", ".eh_frame", ".note"];
const ANY_SYMBOL: &str = "auspex_any";

/// What an object's bitcode holds, from its text.
#[derive(Default)]
pub struct Outline {
    /// Each with whether it is weak, if it is defined.
    symbols: BTreeMap<String, Option<bool>>,
    has_placed_symbols: bool,
    has_module_assembly: bool,
    assembly_words: BTreeSet<String>,
}

impl Outline {
    pub fn of(listing: &str) -> Outline {
        let mut outline = Outline::default();
        for line in listing.lines() {
            outline.has_module_assembly |= line.starts_with("module asm ");
            if line.starts_with(['@', 'd', 'a']) {
                // `#pragma clang section` gives attributes.
                let marks = [" section \"", "-section\"="];
                let is_placed = marks.iter().any(|it| line.contains(it));
                outline.has_placed_symbols |= is_placed && !line.contains("\"llvm.metadata\"");
                outline.symbols.extend(symbol_in(line));
            } else if let Some((_, assembly)) = line.split_once(" asm ") {
                let text = assembly.split('"').nth(1).unwrap_or_default();
                let text = text.replace("\\0A", " ").replace("\\09", " ").replace("\\0D", " ");
                outline.assembly_words.extend(identifiers(&text).map(String::from));
            }
        }
        outline
    }

    /// The routines that the back end calls of its own accord, such as `puts` for `printf`.
    pub fn unseen_references<'a>(&'a self, object: &'a File) -> impl Iterator<Item = &'a str> {
        let needed = object.symbols().filter(|it| it.is_undefined()).flat_map(|it| it.name());
        needed.filter(|&name| !self.symbols.contains_key(name))
    }
}

fn symbol_in(line: &str) -> Option<(String, Option<bool>)> {
    let (before, rest) = line.split_once('@')?;
    let (name, after) = match rest.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"')?,
        None => rest.split_at(rest.find(['(', ' '])?),
    };
    let linkage =
        if before.is_empty() { after.strip_prefix(" = ")? } else { before.split_once(' ')?.1 };
    let is_declared = before.starts_with("declare") || linkage.starts_with("extern");
    let is_weak = linkage.starts_with("weak") || linkage.starts_with("linkonce");
    Some((name.trim_start_matches("\\01").to_owned(), (!is_declared).then_some(is_weak)))
}

pub struct Judge<'a> {
    pub scripts: &'a Scripts,
    /// All that the link's objects define for each other.
    pub globals: BTreeSet<&'a str>,
    /// The name of the object that LTO makes.
    pub merged: &'a str,
}

impl Judge<'_> {
    /// `None` if LTO may take it in.
    pub fn objection(
        &self,
        loaded: &Loaded,
        object: &File,
        outline: &Outline,
    ) -> Option<&'static str> {
        let defined = || object.symbols().filter(|symbol| symbol.is_definition());
        let names = BTreeSet::from_iter(object.symbols().flat_map(|symbol| symbol.name()));
        let is_symbol = |word: &String| names.contains(&**word) || self.globals.contains(&**word);
        let reads_files = ["incbin", "include", "section", "pushsection"]
            .iter()
            .any(|&it| outline.assembly_words.contains(it));
        let is_as_compiled = |symbol: object::Symbol| {
            let known = symbol.name().ok().and_then(|name| outline.symbols.get(name));
            symbol.is_local() || known == Some(&Some(symbol.is_weak()))
        };
        let sources = object.symbols().filter(|it| it.kind() == SymbolKind::File).count();
        let is_redefined = |it: object::Symbol| {
            it.is_global() && it.name().is_ok_and(|it| self.scripts.redefined.contains(it))
        };
        Some(match () {
            _ if !loaded.is_replaceable => "the command line does not name it alone",
            _ if self.scripts.singles_out(&loaded.names(), self.merged) => "a script names it",
            _ if outline.has_placed_symbols => "it puts symbols in sections of its own",
            _ if self.has_special_section(object, &names) => {
                "a script keeps its sections, or would place them otherwise"
            }
            _ if outline.has_module_assembly || reads_files => "it has assembly of its own",
            _ if outline.assembly_words.iter().any(is_symbol) => "its assembly names a symbol",
            _ if defined().any(is_redefined) => "the link redefines or wraps one of its symbols",
            _ if sources != 1 || !defined().all(is_as_compiled) => {
                "it was changed after its compile"
            }
            _ => return None,
        })
    }

    fn has_special_section(&self, object: &File, symbols: &BTreeSet<&str>) -> bool {
        let is_loaded = |it: &object::Section| has_flag(it, SHF_ALLOC) && it.size() > 0;
        let unwinds = symbols
            .iter()
            .any(|it| it.contains("_personality") || it.starts_with("__aeabi_unwind"));
        let is_special = |name: &str| match name.rsplit_once('.') {
            _ if PER_SYMBOL.iter().any(|start| name.starts_with(start))
                && self.scripts.keeps(name) =>
            {
                true
            }
            _ if PER_SYMBOL.contains(&name) || unwinds && UNWINDING.contains(&name) => {
                self.scripts.places(name) && !self.scripts.places(&format!("{name}.{ANY_SYMBOL}"))
            }
            _ if SHARED.iter().chain(&UNWINDING).any(|start| name.starts_with(start)) => false,
            _ if !PER_SYMBOL.iter().any(|start| name.starts_with(&format!("{start}."))) => true,
            Some((start, symbol)) if symbols.contains(symbol) => {
                self.scripts.tells_apart(name, &format!("{start}.{ANY_SYMBOL}"))
            }
            _ => false,
        };
        object.sections().filter(is_loaded).any(|section| section.name().map_or(true, is_special))
    }
}
