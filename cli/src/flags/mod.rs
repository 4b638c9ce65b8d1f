//! `auspex flags`: the flags that load a frozen plugin.

pub mod freeze;

use crate::{link, plugin, store::Store};
use anyhow::{Context, Result, ensure};
use auspex_policy::settings;
use freeze::{Frozen, Values};
use std::io::Write;
use std::path::{Path, PathBuf};

const JSON_VERSION: u32 = 1;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Print the flags for a link with LTO; they choose lld
    #[arg(long, conflicts_with = "json")]
    link: bool,
    /// Print rustc's flags; without --link, a stable rustc needs RUSTC_BOOTSTRAP=1
    #[arg(long, conflicts_with = "json")]
    rustc: bool,
    /// Print one flag a line, never quoted
    #[arg(long, conflicts_with = "json")]
    lines: bool,
    /// Print clang's compile and link flags, and the files that they depend on
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    choices: Choices,
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Choices {
    /// Override a setting: effort=verify stands for AUSPEX_EFFORT=verify
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_setting)]
    pub set: Vec<(String, String)>,
    #[command(flatten)]
    pub places: Places,
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Places {
    /// The plugin to freeze [default: the one installed with this command]
    #[arg(long, value_name = "FILE")]
    plugin: Option<PathBuf>,
    /// Where frozen plugins are kept [default: auspex in XDG_CACHE_HOME or ~/.cache]
    #[arg(long, value_name = "DIR")]
    store: Option<PathBuf>,
}

impl Places {
    pub fn plugin(&self) -> Result<PathBuf> {
        plugin::find_or_unpack(self.plugin.as_deref(), self.store.as_deref())
    }

    pub fn store(&self) -> Result<Store> {
        Store::open(self.store.as_deref())
    }

    pub fn freeze(&self, values: &Values) -> Result<Frozen> {
        freeze::freeze(&self.plugin()?, values, &self.store()?)
    }

    /// The folder of the linker that loads this frozen plugin.
    pub fn linker(&self, plugin: &Path) -> Result<PathBuf> {
        self.store()?.keep_command(plugin, &link::NAMES)
    }
}

fn parse_setting(text: &str) -> Result<(String, String)> {
    let (name, value) = text.split_once('=').context("expected NAME=VALUE")?;
    settings::role(name)?;
    Ok((name.to_owned(), value.to_owned()))
}

/// The flags for one frozen plugin.
pub struct Flags<'a>(&'a str);

impl<'a> Flags<'a> {
    pub fn new(plugin: &'a Path) -> Result<Flags<'a>> {
        let text = plugin.to_str().filter(|text| !text.contains(char::is_control));
        text.map(Flags).with_context(|| {
            format!("{plugin:?} cannot go on one line of text; choose another folder with --store")
        })
    }

    pub fn compile(&self) -> Vec<String> {
        vec![format!("-fpass-plugin={}", self.0)]
    }

    /// They also serve a command that compiles and links, and one that only compiles. Clang
    /// looks for lld in the folder `linker` first.
    pub fn link(&self, linker: Option<&Path>) -> Vec<String> {
        let mut flags = self.compile();
        flags.extend(["--start-no-unused-arguments", "-fuse-ld=lld"].map(String::from));
        flags.extend(linker.map(|folder| format!("-B{}/", folder.display())));
        let load = format!("--load-pass-plugin={}", self.0);
        // -Wl splits at commas.
        flags.extend(match load.contains(',') {
            true => vec!["-Xlinker".to_owned(), load],
            false => vec![format!("-Wl,{load}")],
        });
        // The key of a ThinLTO cache covers -mllvm options but no plugin. This one changes no code.
        let name = self.0.rsplit('/').nth(1).unwrap_or_default();
        flags.push(format!("-Wl,-mllvm=-cfg-dot-filename-prefix={name}"));
        flags.push("--end-no-unused-arguments".to_owned());
        flags
    }

    /// With a `linker`, rustc leaves the program as bitcode for it, and loads no plugin itself.
    pub fn rustc(&self, linker: Option<&Path>) -> Result<Vec<String>> {
        ensure!(
            !self.0.contains(char::is_whitespace),
            "rustc splits the path '{}' at its spaces; choose a folder without any with --store",
            self.0
        );
        let Some(folder) = linker else { return Ok(vec![format!("-Zllvm-plugins={}", self.0)]) };
        let linker = folder.join(link::FOR_RUSTC);
        Ok(vec!["-Clinker-plugin-lto".into(), format!("-Clinker={}", linker.display())])
    }
}

/// Quotes survive `$(auspex flags)` as letters, so they go only where a shell needs them.
fn for_shell(flag: &str) -> Result<String> {
    let is_plain = |it: char| !it.is_ascii() || it.is_alphanumeric() || "+,-./:=@_%".contains(it);
    Ok(if flag.chars().all(is_plain) { flag.to_owned() } else { shlex::try_quote(flag)?.into() })
}

pub fn run(options: &Options) -> Result<()> {
    let Choices { set, places } = &options.choices;
    let Frozen { plugin, mut sources } = places.freeze(&freeze::values(set)?)?;
    let flags = Flags::new(&plugin)?;
    let linker = (options.link || options.json).then(|| places.linker(&plugin)).transpose()?;
    let linker = linker.as_deref();
    let chosen = match options {
        Options { rustc: true, .. } => flags.rustc(linker)?,
        Options { link: true, .. } => flags.link(linker),
        _ => flags.compile(),
    };
    let text = if options.json {
        sources.extend([std::env::current_exe()?, plugin.clone()]);
        let depends: Vec<_> = sources.iter().map(|path| path.to_string_lossy()).collect();
        let (compile, link) = (flags.compile(), flags.link(linker));
        let all = serde_json::json!({
            "version": JSON_VERSION, "compile": compile, "link": link, "depends": depends,
        });
        serde_json::to_string_pretty(&all)?
    } else if options.lines {
        chosen.join("\n")
    } else if options.rustc {
        // No shell reads RUSTFLAGS.
        chosen.join(" ")
    } else {
        chosen.iter().map(|flag| for_shell(flag)).collect::<Result<Vec<_>>>()?.join(" ")
    };
    Ok(writeln!(std::io::stdout(), "{text}")?)
}

/// Whether `$(auspex flags)` needs `eval` for this plugin.
pub fn needs_quotes(plugin: &Path) -> bool {
    let path = plugin.to_string_lossy();
    for_shell(&path).is_ok_and(|quoted| quoted != path)
}
