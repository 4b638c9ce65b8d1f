//! `auspex doctor`: checks each part of a toolchain, and says how to fix those that fail.

mod build;
mod probe;
mod target;
mod tool;

use crate::flags::freeze::{self, Values};
use crate::flags::{Places, needs_quotes};
use anyhow::{Result, anyhow, ensure};
use auspex_corpus::{LLVM_VERSION as LLVM, llvm_tool};
use auspex_policy::{diagnostics, settings};
use probe::Probe;
use std::io::Write;
use std::path::{Path, PathBuf};
use target::Target;
use tool::Tool;

const CLANG_MARKER: &str = "clang version ";

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Also look for mistakes in this folder with compile_commands.json, or in this program
    #[arg(value_name = "BUILD|PROGRAM")]
    build: Option<PathBuf>,
    /// Compile, link and size a program for this target, and with its GCC if that is installed
    #[arg(long, value_name = "TRIPLE", conflicts_with_all = ["linker", "rustc"])]
    target: Option<String>,
    /// The target's options, such as -mcpu=cortex-m4
    #[arg(last = true, requires = "target")]
    flags: Vec<String>,
    /// The clang to check [default: CC, or else the one for the plugin's LLVM]
    #[arg(long, value_name = "FILE")]
    clang: Option<PathBuf>,
    /// The lld to check [default: the one that clang finds]
    #[arg(long, value_name = "FILE")]
    linker: Option<PathBuf>,
    /// A rustc that must work [default: RUSTC or rustc, and only as a note]
    #[arg(long, value_name = "FILE")]
    rustc: Option<PathBuf>,
    #[command(flatten)]
    places: Places,
}

#[derive(Default)]
struct Checks {
    failures: usize,
}

impl Checks {
    /// A reader that has left must not turn a failure into a success.
    fn say(&self, verdict: &str, part: &str, text: &str) {
        let _ = writeln!(std::io::stdout(), "{verdict:<7}{part:<10}{text}");
    }

    fn pass(&self, part: &str, text: &str) {
        self.say("ok", part, text);
    }

    /// Something that may be in the way, but need not be.
    fn note(&self, part: &str, problem: &anyhow::Error, fix: &str) {
        self.say("note", part, &format!("{problem:#}"));
        self.say("", "", &format!("fix: {fix}"));
    }

    fn require<T>(&mut self, part: &str, outcome: Result<T>, fix: &str) -> Option<T> {
        if let Err(problem) = &outcome {
            self.failures += 1;
            self.say("FAILED", part, &format!("{problem:#}"));
            self.say("", "", &format!("fix: {fix}"));
        }
        outcome.ok()
    }
}

pub fn run(options: &Options) -> Result<()> {
    let mut checks = Checks::default();
    let plugin = check_plugin(&mut checks, &options.places);
    let probe = plugin.as_ref().map(|it| Probe::new(it, options.places.linker(it)?)).transpose()?;
    let triple = options.target.as_deref().map(|it| it.trim_end_matches("-gcc"));
    let target = triple.map(|triple| Target { triple, flags: &options.flags });
    let clang =
        check_compiler(&mut checks, options.clang.as_deref(), probe.as_ref(), target.as_ref());
    if let (Some(plugin), Some(probe)) = (&plugin, &probe) {
        if let Some(target) = &target {
            clang.as_ref().inspect(|clang| target.check(&mut checks, probe, clang));
            target.check_gcc(&mut checks, probe, plugin);
            check_settings(&mut checks, &options.places, clang.as_ref());
        } else {
            let working = clang.filter(|clang| check_probe(&mut checks, probe, clang).is_some());
            if let Some(clang) = &working {
                check_linker(&mut checks, probe, clang, options.linker.as_deref())?;
            }
            check_settings(&mut checks, &options.places, working.as_ref());
            check_rustc(&mut checks, probe, options.rustc.as_deref())?;
        }
    }
    check_build(&mut checks, options.build.as_deref());
    ensure!(checks.failures == 0, "{} of the checks failed", checks.failures);
    Ok(())
}

/// Returns the plugin, frozen with the default settings.
fn check_plugin(checks: &mut Checks, places: &Places) -> Option<PathBuf> {
    let fix = "install Auspex again, or name its plugin with --plugin";
    let plugin = checks.require("plugin", places.plugin(), fix)?;
    let fix = "give XDG_CACHE_HOME or --store a folder that you can write to";
    let frozen = checks.require("store", places.freeze(&Values::new()), fix)?.plugin;
    checks.pass("plugin", &format!("{}, for LLVM {LLVM}", plugin.display()));
    if needs_quotes(&frozen) {
        let problem = anyhow!("'{}' needs quotes in a shell", frozen.display());
        let fix = "put `eval` before a command with $(auspex flags), or set XDG_CACHE_HOME";
        checks.note("store", &problem, fix);
    }
    Some(frozen)
}

fn check_build(checks: &mut Checks, path: Option<&Path>) {
    let fix = "name a folder with compile_commands.json, or a program";
    let found = path.and_then(|path| checks.require("build", build::in_path(path), fix));
    if found.as_ref().is_some_and(Vec::is_empty) {
        checks.pass("build", "no known mistake");
    }
    for mistake in found.into_iter().flatten().chain(build::in_environment()) {
        checks.say("warn", "build", &mistake);
    }
}

fn check_compiler(
    checks: &mut Checks,
    chosen: Option<&Path>,
    probe: Option<&Probe>,
    target: Option<&Target>,
) -> Option<Tool> {
    let build_with = format!("build with CC=clang-{LLVM} CXX=clang++-{LLVM}");
    let mut fix = match llvm_tool("clang") {
        Ok(_) => build_with.clone(),
        Err(_) => format!("on Debian, apt-get install clang-{LLVM}; then {build_with}"),
    };
    let find = || match (chosen, Tool::from_variable("CC")?) {
        (Some(path), _) => Tool::new(path),
        // `Target::check_gcc` is for that one.
        (None, Some(named)) if target.is_none() || !named.is_gcc() => Ok(named),
        (None, _) => Tool::new(&llvm_tool("clang")?),
    };
    let clang = checks.require("compiler", find(), &fix)?;
    let version = clang.llvm_version(&["--version"], CLANG_MARKER);
    let is_foreign = || {
        clang
            .has_own_llvm()
            .then(|| anyhow!("'{clang}' has LLVM built into it, and so cannot load a plugin"))
    };
    let version = is_foreign().map_or(version, Err);
    if let Some(probe) = probe.filter(|_| version.is_err()) {
        let flags = target.map(Target::clang_flags);
        match probe.link_only(&clang, flags.as_deref()) {
            Ok(()) => fix += &format!("; or {}", link_only_fix(&clang)),
            Err(_) if clang.is_gcc() => {
                fix += "; for firmware, `auspex toolchain` stands in for GCC"
            }
            Err(reason) => log::info!("linking its bitcode fails too: {reason:#}"),
        }
    }
    let version = checks.require("compiler", version, &fix)?;
    checks.pass("compiler", &format!("{clang}, clang {version}"));
    let is_guessed = chosen.is_none() && std::env::var_os("CC").is_none_or(|it| it.is_empty());
    let plain = || Tool::new("clang".as_ref())?.llvm_version(&["--version"], CLANG_MARKER);
    if is_guessed && let Err(problem) = plain() {
        checks.note("compiler", &problem, &build_with);
    }
    Some(clang)
}

fn link_only_fix(host: &Tool) -> String {
    format!(
        "compile with `{host} -Oz -flto -c` and no plugin, and link with \
         `clang-{LLVM} -flto $(auspex flags --link)`, which works here"
    )
}

fn check_probe(checks: &mut Checks, probe: &Probe, clang: &Tool) -> Option<()> {
    let fix = "this fails without Auspex too; on Debian, apt-get install libc6-dev binutils";
    checks.require("probe", probe.build_stock(clang), fix)?;
    let mut fix =
        "install Auspex again, built on this system; clang must be one that loads plugins"
            .to_owned();
    let compiled = probe.compile(clang);
    if compiled.is_err() && probe.link_only(clang, None).is_ok() {
        fix = format!("'{clang}' does not load it; {}", link_only_fix(clang));
    }
    let decisions = checks.require("probe", compiled, &fix)?;
    checks.pass("probe", &format!("it builds and runs (decisions: {decisions})"));
    Some(())
}

fn check_linker(
    checks: &mut Checks,
    probe: &Probe,
    clang: &Tool,
    chosen: Option<&Path>,
) -> Result<()> {
    let choice = |path| Tool::new(path).map(|linker| format!("--ld-path={linker}"));
    let choice = Vec::from_iter(chosen.map(choice).transpose()?);
    let link = || {
        let version = match chosen {
            Some(path) => Tool::new(path)?.llvm_version(&["--version"], "LLD ")?,
            None => clang.llvm_version(&["-fuse-ld=lld", "-Wl,--version"], "LLD ")?,
        };
        Ok((version, probe.link(clang, &choice)?))
    };
    let fix = format!("LTO needs the lld of LLVM {LLVM}; on Debian, apt-get install lld-{LLVM}");
    if let Some((version, decisions)) = checks.require("linker", link(), &fix) {
        checks.pass("linker", &format!("lld {version}, with LTO (decisions: {decisions})"));
    }
    Ok(())
}

fn check_settings(checks: &mut Checks, places: &Places, clang: Option<&Tool>) {
    let load = || {
        let values = freeze::values(&[])?;
        let plugin = places.freeze(&values)?.plugin;
        clang.map(|clang| Probe::new(&plugin, PathBuf::new())?.load(clang)).transpose()?;
        Ok(values)
    };
    if let Some(values) = checks.require("settings", load(), "correct that variable, or unset it") {
        let show = |(name, value): (&String, _)| format!("{}={value:?}", settings::variable(name));
        let shown = values.iter().map(show).collect::<Vec<_>>().join(" ");
        checks.pass("settings", if shown.is_empty() { "the defaults" } else { &shown });
    }
    let known: Vec<String> = settings::variables().collect();
    for (name, _) in std::env::vars_os() {
        let name = name.to_string_lossy().into_owned();
        if name.starts_with("AUSPEX_") && name != diagnostics::VARIABLE && !known.contains(&name) {
            let fix = format!("the settings are {}", known.join(", "));
            checks.note("settings", &anyhow!("{name} is no setting, and does nothing"), &fix);
        }
    }
}

/// Most who have a rustc with another LLVM build no Rust with Auspex, so that is only a note.
fn check_rustc(checks: &mut Checks, probe: &Probe, chosen: Option<&Path>) -> Result<()> {
    let named =
        chosen.map_or_else(|| Tool::from_variable("RUSTC"), |it| Tool::new(it).map(Some))?;
    let rustc = named.map_or_else(|| Tool::new("rustc".as_ref()), Ok)?;
    let build = || Ok((rustc.llvm_version(&["-vV"], "LLVM version: ")?, probe.rustc(&rustc)?));
    let fix = format!("for Rust, use a toolchain whose `rustc -vV` shows LLVM {LLVM}");
    let is_absent = |error: &std::io::Error| error.kind() == std::io::ErrorKind::NotFound;
    let outcome: Result<_> = build();
    match outcome {
        Err(problem) if chosen.is_none() && problem.downcast_ref().is_some_and(is_absent) => {}
        Err(problem) if chosen.is_none() => checks.note("rustc", &problem, &fix),
        outcome => {
            if let Some((version, decisions)) = checks.require("rustc", outcome, &fix) {
                checks.pass("rustc", &format!("LLVM {version} (decisions: {decisions})"));
            }
        }
    }
    Ok(())
}
