//! `auspex corpus` and `auspex source`.

use anyhow::Result;
use auspex_corpus::command::Changes;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    /// A folder with compile_commands.json
    #[arg(required_unless_present = "standard", conflicts_with = "standard")]
    build: Option<PathBuf>,
    /// Download and build the standard corpus
    #[arg(long)]
    standard: bool,
    /// Only this standard project, which may be one without a split; may be repeated
    #[arg(long, value_name = "NAME", conflicts_with = "build")]
    project: Vec<String>,
    /// The folder to write
    #[arg(short, long, value_name = "CORPUS")]
    output: PathBuf,
}

#[derive(clap::Args)]
pub struct SourceOptions {
    /// A project of the standard corpus
    name: String,
    /// The folder to unpack it in
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

pub fn run(options: &Options) -> Result<()> {
    let extraction = match &options.build {
        Some(build) => auspex_corpus::extract(build, &options.output)?,
        None => auspex_corpus::build_standard(&options.output, &options.project)?,
    };
    for (file, reason) in &extraction.skipped {
        eprintln!("skipped {file}: {reason}");
    }
    let Changes { dropped, objections, .. } = &extraction.changes;
    if !dropped.is_empty() {
        eprintln!("dropped {}", Vec::from_iter(dropped.iter().map(String::as_str)).join(" "));
    }
    objections.iter().for_each(|objection| eprintln!("warning: {objection}"));
    let (modules, skipped) = (extraction.modules, extraction.skipped.len());
    println!("{modules} modules in {}, {skipped} skipped", options.output.display());
    Ok(())
}

pub fn source(options: &SourceOptions) -> Result<()> {
    println!("{}", auspex_corpus::fetch_source(&options.name, &options.output)?.display());
    Ok(())
}
