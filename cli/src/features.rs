//! `auspex features`: compiles one file with logging on, and prints what the model saw.

use crate::arguments::{CompilerOptions, described_policy};
use anyhow::Result;
use auspex_policy::Policy;
use auspex_policy::inline::SCHEMA;
use auspex_policy::log::Decision;
use auspex_policy::schema::Schema;
use auspex_policy::target::Target;
use auspex_policy::tune::{self, ACTIONS, Action, Effect, covered};
use auspex_training::measure::Setup;
use auspex_training::table::{self, plain};
use serde_json::json;
use std::io::Write;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    /// A source, .ll or .bc file, compiled at -Oz. Without one, describes each feature
    file: Option<PathBuf>,
    /// The policy whose features to describe
    #[arg(long, default_value = "inline", conflicts_with = "file", value_parser = described_policy())]
    policy: &'static Policy,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    compiler: CompilerOptions,
    /// More flags for clang
    #[arg(last = true)]
    flags: Vec<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let mut out = std::io::BufWriter::new(std::io::stdout().lock());
    let Some(file) = &options.file else {
        let schema = options.policy.schema;
        if options.json {
            writeln!(out, "{:#}", describe_policy(schema))?;
            return Ok(out.flush()?);
        }
        let described = schema.names.iter().zip(schema.descriptions);
        described
            .into_iter()
            .try_for_each(|(name, description)| writeln!(out, "{name:38}{description}"))?;
        return Ok(out.flush()?);
    };
    let (compiler, setup) = (options.compiler.open()?, Setup::plugin().logged());
    let decisions = compiler.compile_file(file, &options.flags, &setup)?.decisions()?;

    if options.json {
        writeln!(
            out,
            "{:#}",
            serde_json::Value::from_iter(decisions.iter().map(with_named_features))
        )?;
    } else {
        decisions.iter().try_for_each(|decision| writeln!(out, "{}", describe(decision)))?;
        if decisions.is_empty() {
            eprintln!(
                "no function that is optimised for size calls a function defined in this module"
            );
        }
    }
    Ok(out.flush()?)
}

fn describe_policy(schema: &Schema) -> serde_json::Value {
    let features = schema.names.iter().zip(schema.descriptions);
    let features: Vec<_> =
        features.map(|(name, text)| json!({"name": name, "description": text})).collect();
    let mut description = json!({"version": 1, "policy": schema.policy, "features": features});
    if schema.policy == tune::SCHEMA.policy {
        description["actions"] = ACTIONS.iter().map(describe_action).collect();
        let of = |target: Target| (target.name(), json!(Vec::from_iter(covered::features(target))));
        description["target_features"] = Target::ALL.into_iter().map(of).collect();
    }
    description
}

fn describe_action(action: &Action) -> serde_json::Value {
    let (skips, sets) = match &action.effect {
        Effect::Skip(passes) => (*passes, None),
        Effect::Replace(pass, _) => (std::slice::from_ref(pass), None),
        Effect::Option(name, _) => (&[][..], Some(name)),
        _ => (&[][..], None),
    };
    let targets: Vec<_> = action.targets.iter().map(|target| target.name()).collect();
    json!({
        "name": action.name,
        "kind": action.kind,
        "targets": targets,
        "skips": skips,
        "sets": sets,
        "yields_to": action.yields_to,
    })
}

fn named(decision: &Decision) -> impl Iterator<Item = (&'static str, i32)> {
    SCHEMA.names.iter().copied().zip(decision.features.iter().flatten().copied())
}

fn with_named_features(decision: &Decision) -> serde_json::Value {
    let mut json = json!(decision);
    if decision.features.is_some() {
        json["features"] = named(decision).collect();
    }
    json
}

fn describe(decision: &Decision) -> String {
    let Decision { caller, callee, ordinal, by, .. } = decision;
    let outcome = if decision.decision { "inlined" } else { "not inlined" };
    let title = format!("{} -> {} #{ordinal}: {outcome} ({by})\n", plain(caller), plain(callee));
    let mut rows = vec![vec!["feature".to_owned(), "value".to_owned()]];
    rows.extend(named(decision).map(|(name, value)| vec![name.to_owned(), value.to_string()]));
    if rows.len() > 1 { title + &table::render(&rows) } else { title }
}
