//! `auspex launch`: runs a program under its NUMA advice.

mod plan;
mod wishes;

use crate::arguments::SystemOptions;
use anyhow::{Context, Result};
use auspex_corpus::process;
use auspex_policy::numa::{Config, SCHEMA};
use auspex_policy::settings::variable;
use auspex_training::host::prefetchers::{self, Control, REGISTER};
use auspex_training::host::{Placement, Supervisor, Topology, cannot_start, command_of};
use plan::Plan;
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use wishes::{TEAM, Wishes};

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// A folder or file of the program's advice. Repeat it for several [default: AUSPEX_ADVICE]
    #[arg(long, value_name = "PATH")]
    advice: Vec<PathBuf>,
    /// The folder that a build with AUSPEX_RECORD has written, or a table of `auspex sweep numa`
    #[arg(long, value_name = "PATH")]
    profile: Option<PathBuf>,
    /// The folder with the numa.onnx that gave the advice [default: AUSPEX_MODELS, or the embedded one]
    #[arg(long, value_name = "MODELS", requires = "profile")]
    models: Option<PathBuf>,
    /// Use this configuration, such as 16_1_1_compact_0_0_loc, instead of advice
    #[arg(long, value_name = "NAME", conflicts_with_all = ["advice", "profile"])]
    configuration: Option<Config>,
    #[command(flatten)]
    system: SystemOptions,
    /// Print what would be done, and do nothing
    #[arg(long)]
    dry_run: bool,
    /// Only restore the prefetchers that a killed run left changed
    #[arg(long, conflicts_with_all = ["program", "dry_run"])]
    restore_prefetchers: bool,
    /// The program and its arguments
    #[arg(
        value_name = "PROGRAM",
        trailing_var_arg = true,
        required_unless_present = "restore_prefetchers"
    )]
    program: Vec<OsString>,
}

pub fn run(options: &Options) -> Result<()> {
    let root = &options.system.system_root;
    if options.restore_prefetchers {
        return Control::take(root).map(drop);
    }
    let plan = options.configuration.is_none().then(|| read_plan(options)).transpose()?;
    let topology = Topology::here()?;
    if !topology.is_numa() {
        eprintln!("auspex: this machine has one NUMA node, so the program runs as it is");
        return start(command_of(&options.program), options.dry_run);
    }
    let wishes = Wishes::from_environment();
    if !wishes.names.is_empty() {
        eprintln!("auspex: keeping your {}", wishes.names.join(", "));
    }
    let mut config = match &plan {
        Some(plan) => follow(plan, &topology, &wishes, options)?,
        None => with_team(options.configuration.expect("there is no plan"), &topology, &wishes),
    };
    if config.prefetchers != 0 && !options.system.prefetchers {
        eprintln!(
            "auspex: mask {} needs --prefetchers, so they stay as they are",
            config.prefetchers
        );
        config.prefetchers = 0;
    }
    let placement = Placement::of(config, &topology)?;
    let places_threads = wishes.admit(config);
    let mut command = match places_threads {
        true => placement.command(&options.program),
        false => placement.memory_command(&options.program),
    };
    command.envs(wishes.team.and(std::env::var_os(TEAM)).map(|team| (TEAM, team)));
    match places_threads {
        true => eprintln!("auspex: {config}: {}", config.in_words()),
        false => {
            eprintln!("auspex: the pages of {config}; threads and prefetchers stay as they are")
        }
    }
    if !options.system.prefetchers || !places_threads {
        return start(command, options.dry_run);
    }
    if options.dry_run {
        prefetchers::check_processor(root)?;
        let (mask, cpus) = (config.prefetchers, &placement.cpus);
        let note = format!("# bits 0-3 of MSR {REGISTER:#x} become {mask:04b} on CPUs {cpus:?}");
        writeln!(std::io::stdout(), "{note}")?;
        return start(command, true);
    }
    let mut supervisor = Supervisor::new()?;
    let mut control = Control::take(root)?;
    control.set(&placement.cpus, config.prefetchers)?;
    let status = supervisor.run(&mut command)?;
    control.restore()?;
    Supervisor::exit_like(status)
}

fn read_plan(options: &Options) -> Result<Plan> {
    let setting =
        |name| std::env::var_os(variable(name)).filter(|it| !it.is_empty()).map(PathBuf::from);
    let mut advice = options.advice.clone();
    if advice.is_empty() {
        advice.push(
            setting("advice").context("give --advice or --configuration, or set AUSPEX_ADVICE")?,
        );
    }
    let has_model = |folder: &PathBuf| folder.join(SCHEMA.model_file_name()).exists();
    let models = options.models.clone().or_else(|| setting("models").filter(has_model));
    Plan::read(&advice, options.profile.as_deref(), models.as_deref())
}

/// The user's number of threads takes the place of its own, where its nodes have room for them.
fn with_team(config: Config, topology: &Topology, wishes: &Wishes) -> Config {
    let fits = |team: &u32| {
        config.nodes as usize <= topology.nodes.len()
            && (config.nodes..=topology.cpus(config.nodes)).contains(team)
    };
    Config { threads: wishes.team.filter(fits).unwrap_or(config.threads), ..config }
}

fn follow(plan: &Plan, topology: &Topology, wishes: &Wishes, options: &Options) -> Result<Config> {
    let fit = |config| topology.fitted(config, plan.menu.default_config());
    if options.dry_run {
        writeln!(std::io::stdout(), "{}", plan.table(fit))?;
    }
    let default = topology.default_config();
    // Without its mask, a configuration may be another of the menu, whose own forecast then holds.
    let is_allowed = |config: Config| {
        let prefetchers = if options.system.prefetchers { config.prefetchers } else { 0 };
        let applied = Config { prefetchers, ..config };
        (applied == config || !plan.menu.configs.contains(&applied))
            && wishes.allow(fit(applied), default)
    };
    let (config, speedup) = plan.choice(is_allowed);
    eprintln!("auspex: expected speedup {speedup:.2} ({})", plan.menu.provenance());
    if let Some(team) = plan.profiled_team.filter(|&team| team != default.threads) {
        eprintln!(
            "auspex: the profile is of {team} threads, and the default here has {}; \
             record it under `auspex launch`",
            default.threads
        );
    }
    let percent = (100.0 * plan.share_worth_profiling()).round();
    if percent > 0.0 {
        let next = match options.profile {
            None => "profiling; build with AUSPEX_RECORD, run it, and give --profile",
            Some(_) => "more runs; see `auspex sweep numa --profile`",
        };
        eprintln!("auspex: about {percent}% of the time is in regions worth {next}");
    }
    Ok(fit(config))
}

/// Becomes the command, or prints it for a shell.
fn start(mut command: Command, is_dry_run: bool) -> Result<()> {
    if !is_dry_run {
        process::announce(&command);
        let cause = command.exec();
        return Err(cannot_start(&command, cause));
    }
    let (mut removed, mut set) = (Vec::new(), Vec::new());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => set.push([name, value].join(OsStr::new("="))),
            None => removed.extend(["-u".into(), name.to_owned()]),
        }
    }
    let words = [OsStr::new("env")].into_iter().chain(removed.iter().chain(&set).map(|it| &**it));
    let words = words.chain([command.get_program()]).chain(command.get_args());
    let line = shlex::bytes::try_join(words.map(OsStr::as_encoded_bytes))?;
    Ok(std::io::stdout().write_all(&[&line[..], b"\n"].concat())?)
}
