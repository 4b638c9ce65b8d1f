//! `auspex train`: rounds of one learner, each judged by linked size. The best model is kept.

mod autotuner;
mod card;
mod descent;
mod evolution;
mod imitation;
mod judge;
mod logged;
mod perceptron;
mod policy_gradient;
mod regression;
mod search;
mod specialist;
mod together;

pub use card::command_line;
pub use descent::Adam;
pub use perceptron::{Perceptron, Scaler, add_scaled};

use crate::Policy;
use crate::arguments::CompilerOptions;
use crate::measure::model_in;
use crate::measure::{Lab, Setup, survey_cost};
use crate::models::save;
use crate::table::plain;
use anyhow::{Result, anyhow, bail, ensure};
use auspex_corpus::{Corpus, Module, Project, Split};
use auspex_policy::files::create_folder;
use auspex_policy::network::Network;
use auspex_policy::random::Random;
use auspex_policy::schema::Schema;
use card::{Card, Round};
use judge::Judge;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const MAX_ROUNDS: usize = 10;
/// A round gets at least this many times the compiles that judging it takes.
const WORK_PER_JUDGING: usize = 6;

#[derive(clap::Args)]
#[group(id = "size", args = ["corpus"])]
pub struct Options {
    #[arg(value_name = "POLICY")]
    subject: Subject,
    /// A folder written by `auspex corpus`
    #[arg(long)]
    corpus: PathBuf,
    /// The folder for the model and its card
    #[arg(short, long, value_name = "MODELS")]
    output: PathBuf,
    /// The most compiles to spend, judging included
    #[arg(long, value_name = "COMPILES", default_value_t = 5000)]
    budget: usize,
    /// The same seed gives the same model
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How to learn `inline` [default: specialist, or search if the corpus has validation projects]
    #[arg(long)]
    learner: Option<Method>,
    /// Start from new weights that follow the stock heuristic or the plain rule, not from the embedded model
    #[arg(long)]
    from_stock: bool,
    /// Start from the model in this folder, not from the embedded one
    #[arg(long, value_name = "MODELS", conflicts_with = "from_stock")]
    from: Option<PathBuf>,
    /// Also learn from the logs of a build at the effort 'search'
    #[arg(long, value_name = "DIR")]
    logs: Option<PathBuf>,
    /// Where measurements are kept, for resuming [default: MODELS/cache]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    #[command(flatten)]
    compiler: CompilerOptions,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Subject {
    Inline,
    Tune,
    Merge,
    /// The three together, from rounds of compiles at the effort 'search'
    All,
}

impl Subject {
    fn policies(self) -> &'static [Policy] {
        match self {
            Subject::Inline => &[Policy::Inline],
            Subject::Tune => &[Policy::Tune],
            Subject::Merge => &[Policy::Merge],
            Subject::All => &[Policy::Inline, Policy::Tune, Policy::Merge],
        }
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Method {
    /// Autotune each module, and learn those very decisions
    Specialist,
    /// Imitate a measured search that flips single decisions
    Search,
    /// Policy gradient, rewarded by native size
    PolicyGradient,
    /// Evolution strategies, rewarded by native size
    Evolution,
    /// Imitate the stock heuristic
    Imitation,
}

impl Method {
    fn learner<'a>(self) -> Box<dyn Learner<'a> + 'a> {
        match self {
            Method::Specialist => Box::<specialist::Specialist>::default(),
            Method::Search => Box::<search::Search>::default(),
            Method::PolicyGradient => Box::<policy_gradient::PolicyGradient>::default(),
            Method::Evolution => Box::<evolution::Evolution>::default(),
            Method::Imitation => Box::<imitation::Imitation>::default(),
        }
    }
}

trait Learner<'a> {
    /// Takes labels from a folder of logs.
    fn study(&mut self, _folder: &Path, _schema: &Schema) -> Result<()> {
        bail!("only the learners 'specialist' and 'search' can learn from logs")
    }

    /// Improves `student`, with at most `compiles` compiles.
    fn round(
        &mut self,
        workshop: &Workshop<'a>,
        student: &mut Perceptron,
        compiles: usize,
        random: &mut Random,
    ) -> Result<()>;
}

/// What a learner may compile.
struct Workshop<'a> {
    lab: &'a Lab,
    projects: Vec<&'a Project>,
}

impl<'a> Workshop<'a> {
    fn usable(&self, project: &'a Project) -> impl Iterator<Item = &'a Module> {
        project.modules.iter().filter(|module| !self.lab.has_failed(module))
    }

    /// Up to `count` different modules, in a random order.
    fn sample(&self, count: usize, random: &mut Random) -> Vec<&'a Module> {
        let mut modules: Vec<&Module> =
            self.projects.iter().flat_map(|project| self.usable(project)).collect();
        random.shuffle(&mut modules);
        modules.truncate(count);
        modules
    }
}

impl Perceptron {
    fn to_onnx(&self) -> Arc<[u8]> {
        self.to_network().to_onnx(self.schema).into()
    }

    /// Merging is off while inlining is learnt, because it blurs what each function costs.
    fn to_setup(&self) -> Setup {
        let setup = Setup::plugin().model(self.schema, self.to_onnx());
        if self.schema.policy == "inline" {
            setup.setting("AUSPEX_POLICIES", "inline,tune")
        } else {
            setup
        }
    }
}

pub fn run(options: &Options) -> Result<()> {
    let policies = options.subject.policies();
    let is_for_one = options.from_stock || options.learner.is_some() || options.logs.is_some();
    ensure!(
        policies.len() == 1 || !is_for_one,
        "--from-stock, --learner and --logs are for one policy; train each, and then 'all' --from them"
    );
    let corpus = Corpus::open(&options.corpus)?;
    let start = |policy: &Policy| {
        (!options.from_stock)
            .then(|| model_in(options.from.as_deref(), policy.schema()))
            .transpose()
    };
    let starts: Vec<Option<Arc<[u8]>>> = policies.iter().map(start).collect::<Result<_>>()?;
    let cache = options.cache.clone().unwrap_or_else(|| options.output.join("cache"));
    let lab = Lab::new(options.compiler.open()?, &cache, options.budget)?;
    // Found out now, not after the training.
    create_folder(&options.output)?;

    let in_split = |split| {
        corpus
            .projects
            .iter()
            .filter(|project| project.split.unwrap_or(Split::Train) == split)
            .collect::<Vec<_>>()
    };
    let workshop = Workshop { lab: &lab, projects: in_split(Split::Train) };
    ensure!(
        !workshop.projects.is_empty(),
        "the corpus has only validation and test projects, which are never trained on"
    );
    // A user's own project has no splits: it is the code that should get smaller.
    let judged = Some(in_split(Split::Validation))
        .filter(|projects| !projects.is_empty())
        .unwrap_or_else(|| workshop.projects.clone());

    let mut card = Card::new(&lab, &workshop.projects, &judged);
    let given = Vec::from_iter(starts.iter().flatten().cloned());
    let outcome =
        match (obstacle(options, &workshop, &judged), together::Models::try_from(given.clone())) {
            (Some(reason), _) if given.is_empty() => Err(anyhow!(reason)),
            (Some(reason), _) => {
                eprintln!("warning: {reason}");
                Ok(given)
            }
            (None, Ok(all)) => {
                let random = Random::new(options.seed);
                together::train(&workshop, &judged, all, options.budget, &random, &mut card)
                    .map(Vec::from)
            }
            (None, Err(_)) => {
                train(options, policies[0], &workshop, &judged, starts[0].clone(), &mut card)
                    .map(|model| vec![model])
            }
        };
    lab.progress.finish_and_clear();
    for (module, reason) in lab.failures() {
        eprintln!("skipped {}: {}", plain(&module), plain(&reason));
    }
    let (mut models, mut files) = (Vec::new(), Vec::new());
    for ((policy, start), model) in policies.iter().zip(&starts).zip(outcome?) {
        let schema = policy.schema();
        models.push(card.attach_to(schema, start.as_deref(), &model, &lab));
        files.push(options.output.join(schema.model_file_name()).display().to_string());
    }
    save(&options.output, &models)?;
    println!(
        "wrote {}: {}; {} compiles, {} of them remembered",
        files.join(", "),
        card.verdict(),
        lab.spent(),
        lab.remembered()
    );
    Ok(())
}

fn module_count(projects: &[&Project]) -> usize {
    projects.iter().map(|project| project.modules.len()).sum()
}

fn is_own_code(judged: &[&Project]) -> bool {
    judged.iter().all(|project| project.split != Some(Split::Validation))
}

/// Why nothing can be trained, if that is so.
fn obstacle(options: &Options, workshop: &Workshop, judged: &[&Project]) -> Option<String> {
    let least = match options.subject {
        Subject::All => together::least_budget(module_count(judged)),
        // Judging stock, the start and one result, and a little work in between.
        _ => 4 * module_count(judged) + 8,
    };
    if options.budget < least {
        return Some(format!(
            "training on this corpus takes a budget of at least {least} compiles"
        ));
    }
    // A ThinLTO back end runs at -O2 whatever its functions ask for.
    let asks_for_size = |module: &Module| {
        module.thinlto_index.is_some() || module.flags.iter().any(|it| it == "-Oz" || it == "-Os")
    };
    let mut modules = workshop.projects.iter().flat_map(|project| &project.modules);
    (!modules.any(asks_for_size))
        .then(|| "found nothing to learn from: the corpus must be compiled with -Oz or -Os".into())
}

fn train(
    options: &Options,
    policy: Policy,
    workshop: &Workshop,
    judged: &[&Project],
    start: Option<Arc<[u8]>>,
    card: &mut Card,
) -> Result<Arc<[u8]>> {
    let (lab, random) = (workshop.lab, Random::new(options.seed));
    let (schema, judging) = (policy.schema(), module_count(judged));
    let network = start.as_ref().map(|model| Network::from_onnx(model, schema)).transpose()?;
    let is_for_own_code = is_own_code(judged);
    let usual = if is_for_own_code { Method::Specialist } else { Method::Search };
    let (mut student, mut learner, per_round): (_, Box<dyn Learner>, _) = match policy {
        Policy::Inline => (
            inline_student(workshop, network, options.budget, &random)?,
            options.learner.unwrap_or(usual).learner(),
            judging * WORK_PER_JUDGING,
        ),
        Policy::Tune | Policy::Merge => {
            let learner = Box::new(regression::Regression::new(network.is_none(), is_for_own_code));
            let blank = || {
                Perceptron::random(schema, Scaler::typical(schema), &mut random.stream(1))
                    .silenced()
            };
            let student = network.map_or_else(blank, |network| {
                Perceptron::from_network(schema, Scaler::typical(schema), network)
            });
            (student, learner, module_count(&workshop.projects) * survey_cost(schema) + judging)
        }
    };

    if let Some(folder) = &options.logs {
        learner.study(folder, schema)?;
    }

    let judge = Judge::new(lab, judged)?;
    let mut best = start.unwrap_or_else(|| student.to_onnx());
    let rounds = (options.budget / per_round).clamp(1, MAX_ROUNDS);
    // Where no move helps by itself, one may still help by what it lets `merge` do.
    let has_reserve = matches!((policy, options.learner), (Policy::Inline, None));
    let mut reserve = (has_reserve && is_for_own_code).then(specialist::Specialist::with_merging);
    for number in 0..=rounds {
        let mut model = best.clone();
        if number > 0 {
            let before = lab.spent();
            let share = ((options.budget - before) / (rounds + 1 - number)).saturating_sub(judging);
            let random = &mut random.stream(1 + number as u64);
            learner.round(workshop, &mut student, share, random)?;
            // The first round may learn from logs alone; a later one has nothing left to try.
            if number > 1 && lab.spent() == before {
                let Some(next) = reserve.take() else { break };
                learner = Box::new(next);
                learner.round(workshop, &mut student, share, random)?;
            }
            model = student.to_onnx();
        }
        let round = Round {
            saved_percent: judge
                .saved_percent(lab, &Setup::plugin().model(schema, model.clone()))?,
            compiles: lab.spent(),
        };
        lab.progress.suspend(|| eprintln!("round {number} of {rounds}: {round}"));
        if card.add(round) {
            best = model;
            reserve = reserve.filter(|_| number == 0);
        }
    }
    Ok(best)
}

fn inline_student(
    workshop: &Workshop,
    start: Option<Network>,
    budget: usize,
    random: &Random,
) -> Result<Perceptron> {
    let schema: &Schema = Policy::Inline.schema();
    let survey = imitation::survey(workshop, budget / 32 + 1, &mut random.stream(0))?;
    let scaler =
        if survey.is_empty() { Scaler::typical(schema) } else { Scaler::of(schema, &survey) };
    Ok(match start {
        Some(network) => Perceptron::from_network(schema, scaler, network),
        None => imitation::warm_start(scaler, &survey, &mut random.stream(1)),
    })
}
