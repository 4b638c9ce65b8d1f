//! The arguments that the tasks share.

use crate::arguments::CompilerOptions;
use anyhow::{Context, Result, ensure};
use auspex_corpus::{Corpus, Project, Split};
use auspex_training::llm::client::{Client, Patience, Server};
use auspex_training::llm::questions::{Exam, Limits};
use auspex_training::measure::models_in;
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
#[group(id = "questions")]
pub struct ExamOptions {
    /// A folder written by `auspex corpus`
    #[arg(long)]
    corpus: PathBuf,
    /// The folder for the results, and for what lets a stopped run resume
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// train, validation or test [default: test; for a dataset, the other two]
    #[arg(long, conflicts_with = "project")]
    split: Option<Split>,
    /// Only this project; may be repeated
    #[arg(long, value_name = "NAME")]
    project: Vec<String>,
    /// Only the first N functions of each project
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    limit: Option<u32>,
    /// Only functions of at most N instructions
    #[arg(long, value_name = "N")]
    max_instructions: Option<u32>,
    /// The tokens that the model holds, prompt and reply together
    #[arg(long, value_name = "TOKENS", default_value_t = 8192)]
    context: u32,
    /// The tokens that a reply may take, reasoning included [default: by the task, the prompt and the model]
    #[arg(long, value_name = "TOKENS", value_parser = clap::value_parser!(u32).range(1..))]
    max_tokens: Option<u32>,
    /// Split even the modules that fit the context
    #[arg(long)]
    by_function: bool,
    /// The seed of the model's sampling, of random lists and of the passes to emulate
    #[arg(long, default_value_t = 0)]
    seed: u32,
    /// A folder of Auspex's own models [default: the embedded ones]
    #[arg(long)]
    models: Option<PathBuf>,
    #[command(flatten)]
    compiler: CompilerOptions,
}

#[derive(clap::Args)]
#[group(id = "client")]
pub struct ClientOptions {
    /// The base URL of an OpenAI-compatible server, which usually ends in /v1. A key is read from AUSPEX_LLM_KEY
    #[arg(long, value_name = "URL", required_unless_present = "offline")]
    endpoint: Option<String>,
    /// The server's name for the language model
    #[arg(long, value_name = "NAME")]
    pub model: String,
    /// How hard a reasoning model thinks, in the server's words, such as low or high [default: the model's own]
    #[arg(long, value_name = "LEVEL", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    reasoning_effort: Option<String>,
    /// Ask no server, and use only the replies that were kept
    #[arg(long, conflicts_with = "endpoint")]
    offline: bool,
    /// Where replies are kept [default: replies.jsonl in the output folder]
    #[arg(long, value_name = "FILE")]
    replies: Option<PathBuf>,
    /// The longest that one request may take, from connecting to the last byte
    #[arg(long, value_name = "SECONDS", default_value_t = 300, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    request_timeout: u64,
    /// How often to repeat a request after a timeout, a broken response, 429 or 5xx
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(..=10))]
    retries: u32,
    /// The longest pause before a retry. The run stops if the server asks for more
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u64).range(..=86_400))]
    max_wait: u64,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

impl ExamOptions {
    pub fn open(&self, usual_splits: &[Split]) -> Result<Exam> {
        let projects = self.select(Corpus::open(&self.corpus)?, usual_splits)?;
        let (compiler, plugin) = (self.compiler.open()?, models_in(self.models.as_deref())?);
        let limits = Limits {
            functions: self.limit,
            instructions: self.max_instructions,
            context: self.context,
            reply_tokens: self.max_tokens,
            by_function: self.by_function,
        };
        Exam::new(projects, compiler, plugin, self.output.clone(), limits, self.seed)
    }

    fn select(&self, corpus: Corpus, usual_splits: &[Split]) -> Result<Vec<Project>> {
        let mut projects = corpus.projects;
        for name in &self.project {
            let project = projects.iter().find(|project| project.name == *name);
            project.with_context(|| format!("the corpus has no project '{name}'"))?;
        }
        projects.retain(|project| match self.split {
            Some(split) => project.split == Some(split),
            None if !self.project.is_empty() => self.project.contains(&project.name),
            None => project.split.is_none_or(|split| usual_splits.contains(&split)),
        });
        let wanted = self.split.unwrap_or(usual_splits[0]);
        ensure!(!projects.is_empty(), "the corpus has no {wanted} projects: see --split");
        Ok(projects)
    }
}

impl ClientOptions {
    pub fn open<'a>(&'a self, exam: &'a Exam, replies_per_prompt: u32) -> Result<Client<'a>> {
        let server = Server {
            url: self.endpoint.as_deref(),
            model: &self.model,
            timeout: Duration::from_secs(self.request_timeout),
            reasoning_effort: self.reasoning_effort.as_deref(),
            patience: Patience {
                retries: self.retries,
                longest_wait: Duration::from_secs(self.max_wait),
            },
        };
        let replies = self.replies.clone().unwrap_or_else(|| exam.output.join("replies.jsonl"));
        Client::new(server, replies, exam, replies_per_prompt)
    }
}
