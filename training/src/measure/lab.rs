//! Compiles corpus modules, and remembers each result on disk.
//!
//! Learners are deterministic, so a run that is started again asks the same questions, finds the
//! answers here, and is soon where it was killed.

use super::cluster::{Cluster, on_own_cores};
use super::{Compiled, Compiler, Job, Measurement, Setup, Size};
use crate::cpu_time;
use crate::table::plain;
use anyhow::{Context, Result};
use auspex_corpus::{Module, process};
use auspex_policy::files::{create_folder, digest, write_whole};
use auspex_policy::log::{Action, Decision};
use auspex_policy::settings::FOR_TRAINING;
use auspex_policy::sizes::charged_function_sizes;
use auspex_policy::{Policy, Trainer, schema::Schema};
use indicatif::ProgressBar;
use serde::{Serialize, de::DeserializeOwned};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, Once};

/// Part of every key, so that entries of another layout are simply not found.
const CACHE_VERSION: &str = "2";

pub struct Lab {
    pub compiler: Compiler,
    pub progress: ProgressBar,
    cache: PathBuf,
    cluster: Option<Cluster>,
    first_rescue: Once,
    asked: AtomicUsize,
    compiled: AtomicUsize,
    failures: Mutex<BTreeMap<String, String>>,
    /// The processor time that each answer took, if an earlier run paid for it.
    inherited: Mutex<BTreeMap<PathBuf, f64>>,
    /// That of all children, when the last compile ended.
    children_seconds: Mutex<f64>,
}

/// The logs of one search.
#[derive(Serialize, serde::Deserialize)]
pub struct Searched {
    pub calls: Vec<Decision>,
    /// By policy.
    pub actions: BTreeMap<String, Vec<Action>>,
}

/// A search's default budget.
pub const SEARCH_COST: usize = 36;

/// About as many ordinary compiles as a survey takes.
pub fn survey_cost(schema: &Schema) -> usize {
    match Policy::of(schema).trainer {
        Trainer::Actions => 12,
        Trainer::Exponents => 8,
        _ => 4,
    }
}

/// The plugin measures only whole compiles, which a ThinLTO back end is not.
fn whole(module: &Module) -> Module {
    Module { thinlto_index: None, ..module.clone() }
}

impl Lab {
    pub fn new(compiler: Compiler, cache: &Path, compiles: usize) -> Result<Lab> {
        create_folder(cache)?;
        let join = |address| Cluster::join(address, &compiler);
        Ok(Lab {
            cluster: compiler.ray.as_deref().map(join).transpose()?,
            first_rescue: Once::new(),
            compiler,
            progress: auspex_corpus::progress::bar(compiles, "compiles"),
            cache: cache.to_owned(),
            asked: AtomicUsize::new(0),
            compiled: AtomicUsize::new(0),
            failures: Mutex::default(),
            inherited: Mutex::default(),
            children_seconds: Mutex::new(cpu_time::used()[1]),
        })
    }

    /// Compiles asked for so far. Remembered ones count too, or a resumed run would differ.
    pub fn spent(&self) -> usize {
        self.asked.load(Ordering::Relaxed)
    }

    pub fn remembered(&self) -> usize {
        self.spent() - self.compiled.load(Ordering::Relaxed)
    }

    /// The processor time of the compiles that earlier runs left.
    pub fn inherited_seconds(&self) -> f64 {
        self.inherited.lock().expect("no thread panics").values().sum()
    }

    /// The modules that crashed or hung the compiler, each with the reason.
    pub fn failures(&self) -> BTreeMap<String, String> {
        self.failures.lock().expect("no thread panics").clone()
    }

    pub fn has_failed(&self, module: &Module) -> bool {
        self.failures.lock().expect("no thread panics").contains_key(&module.name)
    }

    /// `None` if the compile fails.
    pub fn object(&self, module: &Module, setup: &Setup) -> Result<Option<Vec<u8>>> {
        self.ask("object", module, setup, 1, |compiled| Ok(compiled.object))
    }

    /// An object that was asked for before, and so costs nothing.
    pub fn object_again(&self, module: &Module, setup: &Setup) -> Result<Option<Vec<u8>>> {
        self.ask("object", module, setup, 0, |compiled| Ok(compiled.object))
    }

    /// `None` if the compile fails. A replay keeps no features: they are most of a log's bulk.
    pub fn measure(&self, module: &Module, setup: &Setup) -> Result<Option<Measurement>> {
        self.measurement(module, setup, setup.replay.is_empty())
    }

    pub fn measurement(
        &self,
        module: &Module,
        setup: &Setup,
        with_features: bool,
    ) -> Result<Option<Measurement>> {
        let setup =
            setup.clone().flags(&["-ffunction-sections"]).setting("AUSPEX_SURVEY", FOR_TRAINING);
        let kind = if with_features { "measurement" } else { "measurement without features" };
        self.ask(kind, module, &setup, 1, |compiled| {
            let (mut decisions, object) = (compiled.decisions()?, compiled.object);
            if !with_features {
                decisions.iter_mut().for_each(|decision| decision.features = None);
            }
            Ok(Measurement {
                bytes: Size::of(&object)?.total(),
                functions: charged_function_sizes(&object)?,
                decisions,
            })
        })
    }

    /// The log of `schema`'s policy, with every action measured. `None` if the compile fails.
    pub fn survey(
        &self,
        module: &Module,
        schema: &Schema,
        setup: &Setup,
    ) -> Result<Option<Vec<Action>>> {
        self.log(
            &whole(module),
            schema,
            setup.clone().setting("AUSPEX_SURVEY", schema.policy),
            survey_cost(schema),
        )
    }

    /// What a compile at the effort `search` logs. `None` if it fails.
    pub fn search(&self, module: &Module, setup: &Setup) -> Result<Option<Searched>> {
        let setup = setup
            .clone()
            .setting("AUSPEX_EFFORT", "search")
            .setting("AUSPEX_SURVEY", FOR_TRAINING)
            .logged();
        let as_text = |compiled: Compiled| {
            let others = Policy::for_size().filter(|policy| policy.trainer != Trainer::Calls);
            let log = |policy: &Policy| Ok((policy.name.into(), compiled.actions(policy.schema)?));
            let actions = others.map(log).collect::<Result<_>>()?;
            Ok(serde_json::to_string(&Searched { calls: compiled.decisions()?, actions })?)
        };
        let text = self.ask("search", &whole(module), &setup, SEARCH_COST, as_text)?;
        Ok(text.as_deref().map(serde_json::from_str).transpose()?)
    }

    /// The same with nothing measured.
    pub fn actions(
        &self,
        module: &Module,
        schema: &Schema,
        setup: &Setup,
    ) -> Result<Option<Vec<Action>>> {
        self.log(module, schema, setup.clone(), 1)
    }

    fn log(
        &self,
        module: &Module,
        schema: &Schema,
        setup: Setup,
        compiles: usize,
    ) -> Result<Option<Vec<Action>>> {
        // As JSON, because the cache's own format cannot leave a field out.
        let as_text = |compiled: Compiled| Ok(serde_json::to_string(&compiled.actions(schema)?)?);
        let text = self.ask(schema.policy, module, &setup.logged(), compiles, as_text)?;
        Ok(text.as_deref().map(serde_json::from_str).transpose()?)
    }

    fn ask<T: Serialize + DeserializeOwned>(
        &self,
        kind: &str,
        module: &Module,
        setup: &Setup,
        compiles: usize,
        extract: impl FnOnce(Compiled) -> Result<T>,
    ) -> Result<Option<T>> {
        self.asked.fetch_add(compiles, Ordering::Relaxed);
        self.progress.inc(compiles as u64);
        let job = Job::new(module, setup)?;
        let question = [CACHE_VERSION, kind, &self.compiler.identity, &job.identity()];
        let entry = self.cache.join(digest(&question.map(str::as_bytes)));
        if let Some((answer, seconds)) =
            std::fs::read(&entry).ok().and_then(|bytes| postcard::from_bytes(&bytes).ok())
        {
            log::debug!("remembers the {kind} of {} in {}", module.name, entry.display());
            self.inherited.lock().expect("no thread panics").entry(entry).or_insert(seconds);
            return Ok(Some(answer));
        }

        self.compiled.fetch_add(compiles, Ordering::Relaxed);
        let outcome = self.compile(module, &job)?.and_then(extract);
        let context = || format!("cannot compile {}", module.name);
        match process::unless_disk_is_full(outcome).with_context(context)? {
            Ok(answer) => {
                let mut before = self.children_seconds.lock().expect("no thread panics");
                let [_, now] = cpu_time::used();
                let seconds = now - std::mem::replace(&mut *before, now);
                drop(before);
                write_whole(&entry, &postcard::to_stdvec(&(&answer, seconds))?)?;
                self.inherited.lock().expect("no thread panics").insert(entry, 0.0);
                Ok(Some(answer))
            }
            // Not remembered: it may have been an interrupt, or a want of memory.
            Err(error) => {
                log::info!("skips {}: {error:#}", module.name);
                self.failures
                    .lock()
                    .expect("no thread panics")
                    .insert(module.name.clone(), format!("{error:#}"));
                Ok(None)
            }
        }
    }

    /// The inner error is the module's. Only a failure on this machine counts as one, since a
    /// worker's may come from a kill, a full disk or a slow node.
    fn compile(&self, module: &Module, job: &Job) -> Result<Result<Compiled>> {
        let Some(cluster) = &self.cluster else { return Ok(job.run(&self.compiler)) };
        Ok(cluster.compile(job)?.or_else(|error| {
            let compiled = on_own_cores(|| job.run(&self.compiler))?;
            self.first_rescue.call_once(|| {
                let (module, reason) = (plain(&module.name), plain(&format!("{error:#}")));
                let warning = format!("{module} failed on Ray, but compiles here: {reason}");
                self.progress.suspend(|| eprintln!("warning: {warning}"));
            });
            Ok(compiled)
        }))
    }
}
