//! `auspex train` for the policies that learn from a corpus.

use crate::arguments::{Choice, CompilerOptions, one_of};
use anyhow::{Result, ensure};
use auspex_corpus::Corpus;
use auspex_policy::{Policy, Trainer};
use auspex_training::learn::{self, Assignment, Method, Student};
use auspex_training::measure::Lab;
use auspex_training::table::plain;
use clap::builder::{PossibleValue, PossibleValuesParser};
use std::path::PathBuf;

const ALL: &str = "all";
const METHODS: &[Choice<Method>] = &[
    ("specialist", Method::Specialist, "Autotune each module, and learn those very decisions"),
    ("search", Method::Search, "Imitate a measured search that flips single decisions"),
    ("policy-gradient", Method::PolicyGradient, "Policy gradient, rewarded by native size"),
    ("evolution", Method::Evolution, "Evolution strategies, rewarded by native size"),
    ("imitation", Method::Imitation, "Imitate the stock heuristic"),
];

#[derive(clap::Args)]
#[group(id = "size", args = ["corpus"])]
pub struct Options {
    #[arg(value_name = "POLICY", value_parser = subjects())]
    subject: String,
    /// A folder written by `auspex corpus`
    #[arg(long)]
    corpus: PathBuf,
    #[command(flatten)]
    destination: super::Destination,
    /// The most compiles to spend, judging included
    #[arg(long, value_name = "COMPILES", default_value_t = 5000)]
    budget: usize,
    /// The same seed gives the same model
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How to learn `inline` [default: specialist, or search if the corpus has validation projects]
    #[arg(long, value_parser = one_of(METHODS))]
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
    /// Judge on at most so many of the validation projects' modules [default: all]
    #[arg(long, value_name = "MODULES")]
    judge: Option<usize>,
    /// Say on the card what each group of features is worth; it takes validation projects
    #[arg(long)]
    ablate: bool,
    /// Where measurements are kept, for resuming [default: MODELS/cache]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    #[command(flatten)]
    compiler: CompilerOptions,
}

fn subjects() -> PossibleValuesParser {
    let all = "inline, tune and merge together, from rounds of compiles at the effort 'search'";
    let each = Policy::for_size().map(|policy| PossibleValue::new(policy.name));
    PossibleValuesParser::new(each.chain([PossibleValue::new(ALL).help(all)]))
}

pub fn run(options: &Options) -> Result<()> {
    let Options { subject, destination, budget, seed, learner: method, logs, .. } = options;
    ensure!(
        subject != ALL || !(options.from_stock || method.is_some() || logs.is_some()),
        "--from-stock, --learner and --logs are for one policy; train each, and then 'all' --from them"
    );
    let corpus = Corpus::open(&options.corpus)?;
    // A search gives `regalloc` nothing to learn from.
    let is_taught =
        |it: &&Policy| subject == it.name || (subject == ALL && it.trainer != Trainer::Exponents);
    let (policies, output) = (Policy::for_size().filter(is_taught), &destination.output);
    let start = super::start(&options.from, options.from_stock);
    let students = policies.clone().map(|it| Student::new(it, &start)).collect::<Result<_>>()?;
    let (budget, method, logs, judged) = (*budget, *method, logs.clone(), options.judge);
    let mut assignment =
        Assignment { students, budget, seed: *seed, method, logs, judged, ablates: false };
    let cache = options.cache.clone().unwrap_or_else(|| output.join("cache"));
    let (compiler, mut first) = (options.compiler.open()?, None);
    let verdict = destination.fill(|later| {
        (assignment.seed, assignment.ablates) =
            (seed.wrapping_add(later), options.ablate && later == 0);
        let lab = Lab::new(compiler.clone(), &cache, budget)?;
        let models = learn::train(&lab, &corpus, &assignment);
        lab.progress.finish_and_clear();
        for (module, reason) in lab.failures().iter().filter(|_| later == 0) {
            eprintln!("skipped {}: {}", plain(module), plain(reason));
        }
        first.get_or_insert((lab.spent(), lab.remembered()));
        models
    })?;
    let files = policies.map(|it| output.join(it.schema.model_file_name()).display().to_string());
    let (files, (spent, remembered)) =
        (Vec::from_iter(files).join(", "), first.unwrap_or_default());
    println!("wrote {files}: {verdict}; {spent} compiles, {remembered} of them remembered");
    Ok(())
}
