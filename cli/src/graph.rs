//! `auspex graph`: code as the graph that the model reads.

use crate::arguments::CompilerOptions;
use anyhow::{Context, Result, ensure};
use auspex_corpus::{process, without_side_outputs};
use auspex_policy::fusion::graph::{Flow, Kind, Named};
use auspex_training::ir::{Reader, is_ir};
use std::io::Write;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    /// A .ll or .bc file, or a source, which is compiled with -O2 -fopenmp
    file: PathBuf,
    /// Only this function, or this parallel region (FILE:FUNCTION#ORDINAL)
    #[arg(long)]
    name: Option<String>,
    #[arg(long, default_value = "dot")]
    format: Format,
    #[command(flatten)]
    compiler: CompilerOptions,
    /// More flags for clang
    #[arg(last = true)]
    flags: Vec<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// For Graphviz: one digraph after another
    Dot,
    /// A list of named graphs
    Json,
}

pub fn run(options: &Options) -> Result<()> {
    let mut graphs = read(options)?;
    ensure!(!graphs.is_empty(), "'{}' defines no function", options.file.display());
    if let Some(name) = &options.name {
        let names: Vec<String> = graphs.iter().map(|named| named.name.clone()).collect();
        graphs.retain(|named| named.name == *name);
        ensure!(!graphs.is_empty(), "no graph is named {name:?}; there are {names:?}");
    }
    let mut out = std::io::BufWriter::new(std::io::stdout().lock());
    match options.format {
        Format::Dot => graphs.iter().try_for_each(|named| write_dot(&mut out, named))?,
        Format::Json => writeln!(out, "{}", serde_json::to_string(&graphs)?)?,
    }
    Ok(out.flush()?)
}

fn read(options: &Options) -> Result<Vec<Named>> {
    let reader = Reader::new(options.compiler.open()?)?;
    if is_ir(&options.file) {
        return reader.graphs(&options.file);
    }
    let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
    let bitcode = scratch.path().join("module.bc");
    let mut clang = reader.compiler.clang();
    clang.args(["-O2", "-fopenmp", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c"]);
    clang
        .args(without_side_outputs(&options.flags, ".".as_ref())?)
        .arg("-o")
        .arg(&bitcode)
        .arg("--")
        .arg(&options.file);
    process::run(&mut clang, reader.compiler.timeout)
        .with_context(|| format!("cannot compile '{}'", options.file.display()))?;
    reader.graphs(&bitcode)
}

/// Names come from users' code, and must not end their string or become one of DOT's escapes.
fn quoted(text: &str) -> String {
    let escape = |letter: char| match letter {
        '"' | '\\' => format!("\\{letter}"),
        '&' => "&amp;".to_owned(),
        _ if letter.is_control() => format!("\\{}", letter.escape_unicode()),
        _ => letter.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

fn write_dot(out: &mut impl Write, Named { name, graph }: &Named) -> std::io::Result<()> {
    writeln!(out, "digraph {0} {{\n  label={0};", quoted(name))?;
    for (index, node) in graph.nodes.iter().enumerate() {
        let shape = match node.kind {
            Kind::Instruction => "box",
            Kind::Variable => "ellipse",
            Kind::Constant => "diamond",
        };
        let label = quoted(&format!("{} {}", node.token, node.type_name));
        writeln!(out, "  {index} [label={label}, shape={shape}];")?;
    }
    for edge in &graph.edges {
        let (class, colour) = match edge.flow {
            Flow::Control => ("control", "blue"),
            Flow::Data => ("data", "red"),
            Flow::Call => ("call", "green"),
        };
        let attributes = format!("class={class}, color={colour}, label={}", edge.position);
        writeln!(out, "  {} -> {} [{attributes}];", edge.from, edge.to)?;
    }
    writeln!(out, "}}")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_stays_text() {
        assert_eq!(super::quoted("a\"];\\N&\n"), r#""a\"];\\N&amp;\\u{a}""#);
    }
}
