//! Auspex against the compiler that the build already has.

use super::comparison::{Comparison, Kind};
use super::image::Measured;
use super::names::whole_name;
use super::program::Program;
use anyhow::Result;
use auspex_corpus::command::{Invocation, Tool};
use auspex_corpus::{LLVM_VERSION, process};
use serde::Serialize;

#[derive(Serialize)]
pub struct Rival {
    pub name: String,
    pub bytes: u64,
    /// The symbols that are smaller in its image, or absent from it; the greatest gap first.
    pub wins: Vec<Win>,
}

#[derive(Serialize)]
pub struct Win {
    pub name: String,
    pub file: String,
    pub own_bytes: u64,
    pub auspex_bytes: u64,
}

impl Rival {
    pub fn of(own: &Measured, auspex: &Program) -> Rival {
        let rows = Comparison::of(&[&own.program, auspex], Vec::new()).symbols.into_iter();
        // Compilers name strings, local variables, lambdas and initialisers in their own ways.
        let rows = rows.filter(|row| {
            let is_plain =
                !["_Z", "_GLOBAL__", "__cxx_global"].iter().any(|it| row.symbol.starts_with(it));
            let is_known = row.bytes.baseline() > 0 || row.kind == Kind::Function && is_plain;
            row.kind != Kind::Remainder && row.bytes.change() > 0 && is_known
        });
        let wins = rows.map(|row| Win {
            own_bytes: row.bytes.baseline(),
            auspex_bytes: row.bytes.auspex(),
            name: row.name,
            file: row.file,
        });
        let mut rival = Rival { name: own.image.build.clone(), bytes: 0, wins: Vec::new() };
        rival.add(own.image.flash_bytes, wins.collect());
        rival
    }

    /// Adds another project of the same build.
    pub fn add(&mut self, bytes: u64, wins: Vec<Win>) {
        self.bytes += bytes;
        self.wins.extend(wins);
        self.wins.sort_by_key(|win| std::cmp::Reverse(win.auspex_bytes - win.own_bytes));
    }
}

/// LTO drops a vector table that only a script keeps, and with it most of the program.
pub fn lost_start(plain: &Measured, with_lto: &Measured) -> Option<String> {
    let first = plain.program.symbols.iter().min_by_key(|symbol| symbol.extent.start)?;
    let (name, symbols) = (whole_name(&first.name), &with_lto.program.symbols);
    let is_lost = symbols.is_empty()
        || !first.is_function && symbols.iter().all(|it| whole_name(&it.name) != name);
    is_lost.then(|| format!("{} is not compared, because it drops {name}.", with_lto.image.build))
}

/// `None` for the clang that stock's build uses.
pub fn name_of(tool: &Tool) -> Result<Option<String>> {
    let scratch = tempfile::tempdir()?;
    let version = process::ask(tool.command(scratch.path()).arg("--version"))?.output;
    let name = tool.program.file_name().unwrap_or_default().display().to_string();
    Ok((!version.contains(&format!("clang version {LLVM_VERSION}."))).then_some(name))
}

/// Runs a build's own command, and has it write only `object`.
pub fn compile(invocation: &Invocation, more: &[&str], object: &str) -> Result<()> {
    let mut command =
        crate::toolchain::into_object(&invocation.without_outputs()?, object).command();
    process::run(command.args(more), process::TIME_LIMIT)
}
