//! What an install puts in `share`: man pages, completions and the CMake package.

use anyhow::Result;
use auspex_corpus::LLVM_VERSION;
use auspex_policy::files::{create_folder, write_whole};
use auspex_policy::settings;
use clap::{Command, builder::Resettable};
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};
use std::io::Write;
use std::path::{Path, PathBuf};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Where each shell looks for them.
const COMPLETIONS: [(Shell, &str); 3] = [
    (Shell::Bash, "bash-completion/completions/auspex"),
    (Shell::Zsh, "zsh/site-functions/_auspex"),
    (Shell::Fish, "fish/vendor_completions.d/auspex.fish"),
];

const CMAKE_PACKAGE: [(&str, &str); 2] = [
    ("AuspexConfig.cmake", include_str!("../packaging/AuspexConfig.cmake.in")),
    ("AuspexConfigVersion.cmake", include_str!("../packaging/AuspexConfigVersion.cmake.in")),
];

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The share folder of a prefix, such as ~/.local/share
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

#[derive(clap::Args)]
#[group(skip)]
pub struct CompletionsOptions {
    /// The shell that will read it
    shell: Shell,
}

pub fn completions(options: &CompletionsOptions, definition: Command) -> Result<()> {
    Ok(std::io::stdout().write_all(&script(options.shell, definition))?)
}

pub fn run(options: &Options, definition: Command) -> Result<()> {
    let share = &options.output;
    for (shell, file) in COMPLETIONS {
        write(&share.join(file), &script(shell, definition.clone()))?;
    }
    for (file, template) in CMAKE_PACKAGE {
        let text = template
            .replace("@VERSION@", VERSION)
            .replace("@LLVM_VERSION@", LLVM_VERSION)
            .replace("@SETTINGS@", &settings::names().join(" "));
        write(&share.join("cmake/Auspex").join(file), text.as_bytes())?;
    }
    let mut definition = definition.disable_help_subcommand(true);
    definition.build();
    write_man_pages(&definition, &share.join("man/man1"))
}

fn script(shell: Shell, mut definition: Command) -> Vec<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut definition, "auspex", &mut script);
    script
}

fn write_man_pages(command: &Command, folder: &Path) -> Result<()> {
    // clap_mangen would run the examples' lines together.
    let plain = command.clone().after_help(Resettable::Reset).after_long_help(Resettable::Reset);
    let man = Man::new(plain).source(format!("auspex {VERSION}")).manual("Auspex manual");
    let mut page = Vec::new();
    man.render(&mut page)?;
    if let Some(text) = command.get_after_long_help().or(command.get_after_help()) {
        let mut section = Roff::new();
        section.control("SH", ["EXAMPLES"]).control("nf", []);
        for line in text.to_string().lines().filter(|line| !line.starts_with("Example")) {
            section.text([roman(line.strip_prefix("  ").unwrap_or(line))]);
        }
        section.control("fi", []).to_writer(&mut page)?;
    }
    write(&folder.join(man.get_filename()), &page)?;
    command.get_subcommands().try_for_each(|command| write_man_pages(command, folder))
}

fn write(file: &Path, bytes: &[u8]) -> Result<()> {
    create_folder(file.parent().unwrap_or(file))?;
    write_whole(file, bytes)
}
