//! `auspex train` for the policies that learn from a corpus.

use crate::arguments::{Choice, CompilerOptions, one_of};
use anyhow::{Result, ensure};
use auspex_corpus::Corpus;
use auspex_policy::Policy;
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
    /// Where measurements are kept, for resuming [default: MODELS/cache]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    #[command(flatten)]
    compiler: CompilerOptions,
}

fn subjects() -> PossibleValuesParser {
    let all = "The three together, from rounds of compiles at the effort 'search'";
    let each = Policy::for_size().map(|policy| PossibleValue::new(policy.name));
    PossibleValuesParser::new(each.chain([PossibleValue::new(ALL).help(all)]))
}

pub fn run(options: &Options) -> Result<()> {
    let Options { subject, output, budget, seed, learner: method, logs, .. } = options;
    ensure!(
        subject != ALL || !(options.from_stock || method.is_some() || logs.is_some()),
        "--from-stock, --learner and --logs are for one policy; train each, and then 'all' --from them"
    );
    let corpus = Corpus::open(&options.corpus)?;
    let policies = Policy::for_size().filter(|policy| subject == ALL || subject == policy.name);
    let start = super::start(&options.from, options.from_stock);
    let students = policies.clone().map(|it| Student::new(it, &start)).collect::<Result<_>>()?;
    let assignment =
        Assignment { students, budget: *budget, seed: *seed, method: *method, logs: logs.clone() };
    let cache = options.cache.clone().unwrap_or_else(|| output.join("cache"));
    let lab = Lab::new(options.compiler.open()?, &cache, *budget)?;
    let verdict = super::train_into(output, || {
        let models = learn::train(&lab, &corpus, &assignment);
        lab.progress.finish_and_clear();
        for (module, reason) in lab.failures() {
            eprintln!("skipped {}: {}", plain(&module), plain(&reason));
        }
        models
    })?;
    let files = policies.map(|it| output.join(it.schema.model_file_name()).display().to_string());
    let (files, spent, remembered) =
        (Vec::from_iter(files).join(", "), lab.spent(), lab.remembered());
    println!("wrote {files}: {verdict}; {spent} compiles, {remembered} of them remembered");
    Ok(())
}
