//! One source of a GCC build: by clang and Auspex where that is safe, and by GCC otherwise.

use super::messages::{passed_over, shown};
use super::wrapper::{Config, output_of};
use crate::flags::Flags;
use crate::recipe::object_of;
use anyhow::{Context, Result};
use auspex_corpus::command::{Changes, Invocation, Mode, Translator};
use auspex_corpus::{llvm_tool, process};
use auspex_policy::patterns::Files;
use auspex_policy::{frozen, sizes};
use std::path::PathBuf;
use std::process::{Command, Output};

/// By these CMake learns which compiler it has, and the project's flags are for GCC.
const CMAKES_PROBES: &str = "CMake*CompilerId.*,CMake*CompilerABI.*";
/// The starts of the routines that clang calls where GCC needs none, and that libgcc lacks.
const ABSENT_ROUTINES: &str = "__atomic_ __mulosi4 __mulodi4 __muloti4 __aeabi_h2f __aeabi_f2h \
    __aeabi_d2h __extendhf __truncsfhf __truncdfhf __truncsfbf __truncdfbf";

pub struct Compiler {
    config: Config,
    /// They are added for clang.
    pub extra_flags: Vec<String>,
    clang: PathBuf,
    translator: Translator,
    keep: Files,
    excluded: Files,
}

pub struct Made {
    pub output: Output,
    /// Why GCC compiled a file that was meant for clang.
    pub kept: Option<String>,
    pub changes: Changes,
}

/// A command for one source, whatever it was to make.
pub fn into_object(invocation: &Invocation, object: &str) -> Invocation {
    let line =
        invocation.line.clone().without(|it| it.value_of("-o").is_some() || it.first() == "-c");
    Invocation { line: line.with(&["-c", "-o", object]), ..invocation.clone() }
}

impl Compiler {
    pub fn new(config: &Config) -> Result<Compiler> {
        Ok(Compiler {
            config: config.clone(),
            extra_flags: Vec::new(),
            clang: llvm_tool("clang")?,
            translator: Translator::default(),
            keep: Files::parse(&format!("{CMAKES_PROBES},{}", config.keep)).context("--keep")?,
            excluded: frozen::settings_of(&config.plugin)?.excluded_files,
        })
    }

    /// Code that is built for speed or for debugging has nothing to gain.
    pub fn is_for_clang(&self, invocation: &Invocation) -> Result<bool> {
        let is_c = invocation.is_c_or_cpp();
        let mut inputs = invocation.line.inputs();
        // A linker script that goes through the preprocessor is C only by `-x`.
        let is_source = inputs.next().is_some_and(|it| {
            it.forced_language.is_none() || invocation.line.mode() != Mode::Preprocess
        });
        let is_meant =
            is_c && is_source && inputs.next().is_none() && invocation.line.is_for_size();
        Ok(is_meant && !self.keep.matches(&source_of(invocation)).context("--keep")?)
    }

    /// Whether its object carries bitcode for the link.
    fn awaits_link(&self, invocation: &Invocation) -> Result<bool> {
        let line = &invocation.line;
        let is_asked = line.has_lto() || self.config.lto && !line.has("-fno-lto");
        let is_excluded = self.excluded.matches(&source_of(invocation))?;
        Ok(is_asked && line.mode() == Mode::Object && !is_excluded)
    }

    /// `invocation` has one input.
    pub fn compile(&self, invocation: &Invocation) -> Result<Made> {
        let (mut changes, mut objection) = (Changes::default(), None);
        if self.is_for_clang(invocation)? {
            match self.by_clang(invocation, &mut changes)? {
                Ok(output) => return Ok(Made { output, kept: None, changes }),
                Err(reason) => objection = Some(reason),
            }
        }
        let mut gcc = invocation.command();
        // Only GCC's own link could read its bitcode.
        gcc.args(invocation.line.has_lto().then_some("-fno-lto"));
        let output = output_of(&mut gcc)?;
        // If GCC fails too, the fault is the source's.
        let is_news = output.status.success() && invocation.line.mode() != Mode::Preprocess;
        let file = invocation.line.inputs().next().map_or("", |input| input.first());
        let kept = objection
            .filter(|_| is_news)
            .map(|reason| format!("GCC compiles {file}, so Auspex does not shrink it: {reason}"));
        Ok(Made { output, kept, changes })
    }

    /// The inner error says why GCC must do it.
    fn by_clang(
        &self,
        invocation: &Invocation,
        changes: &mut Changes,
    ) -> Result<Result<Output, String>> {
        let translation = match self.translator.for_clang(invocation) {
            Ok(translation) => translation,
            Err(reason) => return Ok(Err(format!("{reason:#}"))),
        };
        *changes = translation.changes;
        if let Some(objection) = changes.objections.first() {
            return Ok(Err(objection.clone()));
        }
        let mut clang = Command::new(&self.clang);
        clang
            .current_dir(&invocation.directory)
            .args(translation.arguments)
            .args(&self.extra_flags);
        clang.args(["-Wunknown-attributes", "-Wignored-attributes", "-Wunknown-pragmas"]);
        clang.args(["-fno-color-diagnostics", "-fno-crash-diagnostics"]);
        match self.awaits_link(invocation)? {
            true => clang.args(["-flto", "-ffat-lto-objects"]),
            false => clang.args(Flags::new(&self.config.plugin)?.compile()),
        };
        let mut output = output_of(&mut clang)?;
        let messages = String::from_utf8_lossy(&output.stderr).into_owned();
        if !output.status.success() {
            let error = process::first_error(&messages).unwrap_or("clang fails");
            // A mistake in the settings or the models is no fault of the source.
            let is_ours = error.contains("error: auspex");
            return Ok(if is_ours { Ok(output) } else { Err(error.to_owned()) });
        }
        if let Some(warning) = passed_over(&messages) {
            return Ok(Err(warning));
        }
        if let Some(routine) = absent_routine(invocation) {
            return Ok(Err(format!("clang would call {routine}, which GCC's library lacks")));
        }
        output.stderr = shown(&messages, invocation).into_bytes();
        Ok(Ok(output))
    }
}

pub fn source_of(invocation: &Invocation) -> PathBuf {
    invocation.directory.join(invocation.line.inputs().next().map_or("", |input| input.first()))
}

/// One that the object needs, and that a GCC link would not find.
fn absent_routine(invocation: &Invocation) -> Option<String> {
    let object = std::fs::read(object_of(invocation)?).ok()?;
    let is_absent = |name: &&str| ABSENT_ROUTINES.split(' ').any(|start| name.starts_with(start));
    sizes::undefined_symbols(&object).ok()?.into_iter().find(is_absent).map(String::from)
}
