//! One way to build a program: by its own compiler, or by clang with some policies.

use super::parts::{Member, Parts, mirrored};
use crate::flags::{Flags, freeze};
use crate::link;
use crate::report::program::Program;
use crate::report::rival;
use crate::store::Store;
use crate::toolchain::wrapper::{Config, WARNING};
use crate::toolchain::{Compiler, into_object, is_linker};
use anyhow::{Context, Result, bail, ensure};
use auspex_corpus::command::{Changes, Invocation, Translator};
use auspex_corpus::process::{self, TIME_LIMIT};
use auspex_corpus::progress::ProgressBar;
use auspex_corpus::{known_to_clang, llvm_tool};
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

/// A search runs a link many times.
const LINK_LIMIT: Duration = Duration::from_secs(24 * 3600);
/// Clang tracks source lines for any remark, and that changes no code.
const WITH_LINES: &str = "-Rpass=auspex-exclude";
/// As GNU ld and lld say that a region is too small.
const OVERFLOWS: [&str; 2] = ["will not fit in region", "overflowed by"];

pub struct Builder {
    pub name: String,
    way: Way,
}

enum Way {
    Own {
        adds_lto: bool,
    },
    /// As `auspex toolchain` builds.
    Wrapped(Config, Box<Compiler>),
    /// With the flags of `auspex flags`.
    Direct {
        flags: Vec<String>,
        link_flags: Vec<String>,
        adds_lto: bool,
        translator: Box<Translator>,
    },
}

#[derive(Default)]
pub struct Linked {
    pub bytes: Vec<u8>,
    pub fits: bool,
    /// Each with its source. Plain bitcode is left out.
    pub objects: Vec<(String, Program)>,
    pub changes: Changes,
    pub warnings: Vec<String>,
}

/// Into a store under `scratch`.
pub fn freeze(
    plugin: &Path,
    values: &freeze::Values,
    scratch: &Path,
    lto: bool,
    keep: &str,
) -> Result<(Config, Store)> {
    let store = Store::open(Some(&scratch.join("store")))?;
    Ok((
        Config { plugin: freeze::freeze(plugin, values, &store)?.plugin, lto, keep: keep.into() },
        store,
    ))
}

impl Builder {
    pub fn own(name: String, adds_lto: bool) -> Builder {
        Builder { name, way: Way::Own { adds_lto } }
    }

    pub fn clang(
        name: &str,
        (config, store): (Config, Store),
        is_firmware: bool,
        is_logged: bool,
    ) -> Result<Builder> {
        let lines = Vec::from_iter(is_logged.then(|| WITH_LINES.to_owned()));
        let way = if is_firmware {
            let mut compiler = Compiler::new(&config)?;
            compiler.extra_flags = lines;
            Way::Wrapped(config, compiler.into())
        } else {
            let (flags, linker) =
                (Flags::new(&config.plugin)?, store.keep_command(&config.plugin, &link::NAMES)?);
            let (link_flags, flags) =
                (flags.link(Some(&linker)), [flags.compile(), lines].concat());
            Way::Direct { flags, link_flags, adds_lto: config.lto, translator: Box::default() }
        };
        Ok(Builder { name: name.into(), way })
    }

    /// Writes only in `folder`.
    pub fn build(&self, parts: &Parts, folder: &Path, bar: &ProgressBar) -> Result<Linked> {
        let compile = |(object, compile): (&PathBuf, &Invocation)| {
            let (object, source) = (
                parts.object_in(object, folder),
                compile.line.inputs().next().context("a compile has no source")?.first(),
            );
            std::fs::create_dir_all(object.with_file_name(""))?;
            let mut linked = self
                .compile(compile, &object.to_string_lossy())
                .with_context(|| format!("cannot compile {source}"))?;
            linked
                .objects
                .extend(Program::read(&std::fs::read(&object)?).map(|it| (source.to_owned(), it)));
            bar.inc(1);
            Ok(linked)
        };
        let mut all = Linked::default();
        for one in parts.objects.par_iter().map(compile).collect::<Vec<Result<_>>>() {
            let Linked { objects, changes, warnings, .. } = one?;
            all.objects.extend(objects);
            all.changes.add(changes);
            all.warnings.extend(warnings);
        }
        parts
            .archives
            .iter()
            .try_for_each(|(file, members)| self.archive(parts, file, members, folder))?;
        self.link(parts, folder, &mut all)
            .with_context(|| format!("cannot link {}", parts.name()))?;
        bar.inc(1);
        Ok(all)
    }

    fn compile(&self, compile: &Invocation, object: &str) -> Result<Linked> {
        let is_c = compile.is_c_or_cpp();
        let (invocation, mut linked) =
            (into_object(&compile.without_outputs()?, object), Linked::default());
        match &self.way {
            Way::Wrapped(_, compiler) => {
                let made = compiler.compile(&invocation)?;
                let messages = String::from_utf8_lossy(&made.output.stderr);
                ensure!(
                    made.output.status.success(),
                    "{}",
                    process::first_error(&messages).unwrap_or("it fails")
                );
                linked.changes = Changes { objections: Default::default(), ..made.changes };
                linked.warnings.extend(made.kept);
            }
            Way::Direct { flags, adds_lto, translator, .. } if is_c => {
                let (mut clang, dropped) = by_clang(translator, &invocation)?;
                linked.changes.dropped.extend(dropped);
                let thin = invocation.line.has("-flto=thin").then_some("-flto=thin");
                let lto =
                    (*adds_lto || invocation.line.has_lto()).then_some(thin.unwrap_or("-flto"));
                process::run(clang.args(flags).args(lto).arg("-w"), TIME_LIMIT)?;
            }
            Way::Own { adds_lto: true } if is_c => {
                rival::compile(compile, &["-flto", "-w"], object)?
            }
            _ => rival::compile(compile, &[], object)?,
        }
        Ok(linked)
    }

    fn archive(&self, parts: &Parts, file: &Path, members: &[Member], folder: &Path) -> Result<()> {
        let archive = mirrored(file, folder);
        std::fs::create_dir_all(archive.with_file_name(""))?;
        // Only GCC's own archiver can list the symbols of its bitcode.
        let compiler = &parts.first_source().context("it has no source")?.tool;
        let gccs = compiler.program.with_file_name(compiler.prefix() + "gcc-ar");
        let has_lto = |adds: bool| adds || parts.sources().any(|it| it.line.has_lto());
        let needs_gccs =
            matches!(self.way, Way::Own { adds_lto } if has_lto(adds_lto)) && compiler.is_gcc();
        let mut archiver = Command::new(if needs_gccs { gccs } else { llvm_tool("llvm-ar")? });
        archiver.arg("qcs").arg(&archive);
        for (number, member) in members.iter().enumerate() {
            archiver.arg(match member {
                Member::File(object) if parts.objects.contains_key(object) => {
                    parts.object_in(object, folder)
                }
                Member::File(object) => object.clone(),
                Member::Bytes(name, bytes) => {
                    let own = archive.with_added_extension(number.to_string());
                    std::fs::create_dir(&own)?;
                    let file = own.join(Path::new(name).file_name().unwrap_or("member.o".as_ref()));
                    std::fs::write(&file, bytes)?;
                    file
                }
            });
        }
        process::run(&mut archiver, TIME_LIMIT)
    }

    fn link(&self, parts: &Parts, folder: &Path, linked: &mut Linked) -> Result<()> {
        let (link, image) = (&parts.link_in(folder)?, &folder.join("image"));
        let run = |more: &[&str]| {
            let line = link.line.clone().with(more).with(&["-o", &image.to_string_lossy()]);
            process::capture(
                &mut self.linker(parts, &Invocation { line, ..link.clone() })?,
                LINK_LIMIT,
            )
        };
        let (status, messages) = run(&[])?;
        linked.fits = status.success();
        let warnings = messages.lines().filter_map(|line| line.strip_prefix(WARNING));
        linked.warnings.extend(
            warnings
                .filter(|it| !it.contains("no object of this link"))
                .map(|it| format!("Warning: {it}")),
        );
        if !linked.fits {
            let undefined = messages.lines().find(|line| line.contains("undefined "));
            if undefined.is_some() || !OVERFLOWS.iter().any(|words| messages.contains(words)) {
                let complaint = messages.lines().find(|line| {
                    !line.contains("warning: ")
                        && !line.contains("note: ")
                        && !line.starts_with(' ')
                        && !line.ends_with(':')
                });
                bail!("{}", undefined.or(complaint).unwrap_or("the linker fails"));
            }
            run(&[if is_linker(&link.tool) {
                "--noinhibit-exec"
            } else {
                "-Wl,--noinhibit-exec"
            }])?;
        }
        linked.bytes = std::fs::read(image).context("the linker made no image")?;
        Ok(())
    }

    fn linker(&self, parts: &Parts, link: &Invocation) -> Result<Command> {
        Ok(match &self.way {
            Way::Own { adds_lto: false } => link.command(),
            // Only the driver can run GCC's LTO, and it needs a compile's options for the target.
            Way::Own { .. } if is_linker(&link.tool) => {
                let Invocation { tool, line, .. } =
                    parts.first_source().context("it has no source")?;
                let mut command = tool.command(&link.directory);
                command
                    .args(line.words().iter().filter(|it| it.starts_with("-m")))
                    .args(["-flto", "-nostdlib"]);
                command.args(link.line.words().iter().flat_map(|word| ["-Xlinker", word]));
                command
            }
            Way::Own { .. } => {
                let mut command = link.command();
                command.arg("-flto");
                command
            }
            Way::Wrapped(config, _) => config.command(link)?,
            Way::Direct { .. } if !link.tool.is_compiler() => link.command(),
            Way::Direct { link_flags, adds_lto, translator, .. } => {
                let (mut clang, _) = by_clang(translator, link)?;
                if *adds_lto || link.line.has_lto() {
                    clang.arg("-flto").args(link_flags);
                }
                clang
            }
        })
    }
}

/// With the options that it lacks.
fn by_clang(translator: &Translator, invocation: &Invocation) -> Result<(Command, Vec<String>)> {
    // The options of a link need no translation, and that of a cross GCC would drop them.
    let mut arguments = match invocation.language() {
        Some(_) => translator.for_clang(invocation)?.arguments,
        None => translator.as_it_is(invocation)?,
    };
    // The build may already load a plugin of ours.
    arguments.retain(|word| {
        !(word.contains("pass-plugin=") || word.starts_with("-B")) || !word.contains("auspex")
    });
    let [kept, dropped] = known_to_clang(&arguments, &invocation.directory)?;
    let mut clang = Command::new(llvm_tool("clang")?);
    clang.current_dir(&invocation.directory).args(kept);
    Ok((clang, dropped))
}
