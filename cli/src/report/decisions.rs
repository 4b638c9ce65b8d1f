//! The decisions of the size policies, from their logs.

use super::attribution::{Attribution, Question};
use super::names::{demangle, demangle_within};
use super::program::stable_name;
use super::remarks::Remark;
use anyhow::{Result, ensure};
use auspex_policy::log::{self, Action, Header, Log, Place, Placed};
use auspex_policy::schema::Schema;
use auspex_policy::{Policy, Trainer, heat, merge, speed};
use auspex_training::folders::files_ending;
use rayon::prelude::*;
use serde::Serialize;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Default, Serialize)]
pub struct Decision {
    pub policy: &'static str,
    /// Actions that a plain rule settled alike for one function share a decision.
    pub action: String,
    /// The callee, or the functions that a merge changes.
    pub object: String,
    pub function: String,
    pub symbol: String,
    /// The function's place among the report's symbols, if either program has it.
    pub row: Option<usize>,
    pub module: String,
    pub at: Option<Place>,
    /// The text of that line.
    pub code: Option<String>,
    pub taken: bool,
    /// What the stock heuristic or the plain rule would do.
    pub usual: bool,
    pub by: String,
    pub score: Option<f32>,
    pub measured_bytes: Option<i32>,
    pub attribution: Option<Attribution>,
    #[serde(skip)]
    pub callee: Option<String>,
    #[serde(skip)]
    pub question: Option<Question>,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Tally {
    pub decided: usize,
    pub taken: usize,
    /// Those that went against the stock heuristic or the plain rule.
    pub overruled: usize,
}

#[derive(Default)]
pub struct Journal {
    pub decisions: Vec<Decision>,
    pub tallies: BTreeMap<&'static str, Tally>,
    /// Each with its module.
    pub heat: Vec<(String, heat::Line)>,
}

impl Tally {
    fn of(taken: bool, usual: bool) -> Tally {
        Tally { decided: 1, taken: taken.into(), overruled: (taken != usual).into() }
    }

    pub fn add(&mut self, other: Tally) {
        self.decided += other.decided;
        self.taken += other.taken;
        self.overruled += other.overruled;
    }
}

/// Those whose logs hold decisions.
pub fn policies() -> impl Iterator<Item = &'static Policy> {
    Policy::for_size().chain([Policy::of(&speed::SCHEMA)])
}

impl Journal {
    pub fn read(folder: &Path) -> Result<Journal> {
        let (mut journal, mut places) = (Journal::default(), HashMap::<_, Places>::new());
        journal.heat = super::heat::read(folder)?;
        for Policy { schema, .. } in policies() {
            let files = files_ending(folder, &format!(".{}.jsonl", schema.policy))?;
            let read = |file: &PathBuf| read_log(file, schema);
            let mut logs: Vec<Reader> = files.par_iter().map(read).collect::<Result<_>>()?;
            // Their names are hashes, which change with the folder.
            logs.sort_by(|one, other| one.phase.cmp(&other.phase));
            for Reader { module, places: more, decisions, tally, .. } in logs {
                places.entry(module).or_default().extend(more);
                journal.tallies.entry(schema.policy).or_default().add(tally);
                journal.decisions.extend(decisions);
            }
        }
        // A merge leaves its thunks and helpers without a line, but an earlier log has their origin's.
        for decision in
            journal.decisions.iter_mut().filter(|it| it.at.is_none() && it.callee.is_none())
        {
            let origin = decision.symbol.split('.').next().unwrap_or_default();
            decision.at = places[&decision.module].get(origin).cloned();
        }
        journal.tallies.retain(|_, tally| tally.decided > 0);
        Ok(journal)
    }

    /// No model decides about tables, so only remarks tell of them.
    pub fn add_tables(&mut self, remarks: &[Remark]) {
        let policy = merge::SCHEMA.policy;
        let is_table = |text: &str| text.split(' ').nth(1) == Some("table");
        for remark in remarks.iter().filter(|it| it.policy == policy && is_table(&it.text)) {
            self.tallies.entry(policy).or_default().add(Tally::of(true, true));
            self.decisions.push(Decision {
                policy,
                action: "narrow-tables".into(),
                object: demangle_within(&remark.text),
                function: demangle(&remark.function),
                symbol: remark.function.clone(),
                module: remark.module.clone(),
                at: remark.at.clone(),
                taken: true,
                usual: true,
                by: "rule".into(),
                ..Decision::default()
            });
        }
    }

    /// By module and line, and then in the order of the logs.
    pub fn sort(&mut self) {
        fn place(decision: &Decision) -> impl Ord {
            (decision.at.is_none(), decision.at.as_ref().map(|at| (&at.file, at.line, at.column)))
        }
        self.decisions.par_sort_by(|one, other| one.module.cmp(&other.module));
        self.decisions
            .par_chunk_by_mut(|one, next| one.module == next.module)
            .for_each(|module| module.sort_by(|one, other| place(one).cmp(&place(other))));
    }
}

/// Of functions, by symbol.
type Places = HashMap<String, Place>;

/// The state of reading one log.
struct Reader {
    schema: &'static Schema,
    module: String,
    phase: String,
    demangled: HashMap<String, String>,
    places: Places,
    decisions: Vec<Decision>,
    tally: Tally,
}

fn read_log(file: &Path, schema: &'static Schema) -> Result<Reader> {
    let mut reader;
    if Policy::of(schema).trainer == Trainer::Calls {
        let log: Log<Placed<log::Decision>> = Log::read(file, schema)?;
        reader = Reader::new(schema, log.header);
        log.decisions.into_iter().for_each(|call| reader.add_call(call));
    } else {
        let log: Log<Placed<Action>> = Log::read(file, schema)?;
        reader = Reader::new(schema, log.header);
        let sites = log.decisions.chunk_by(|one, next| one.line.function == next.line.function);
        sites.for_each(|site| reader.add_actions(site));
    }
    let mut questions = reader.decisions.iter().filter_map(|decision| decision.question.as_ref());
    ensure!(
        questions.all(|question| question.features.len() == schema.names.len()),
        "the log '{}' has a line with more or fewer features than its header",
        file.display()
    );
    Ok(reader)
}

impl Reader {
    fn new(schema: &'static Schema, Header { module, phase, .. }: Header) -> Reader {
        let (demangled, places, decisions, tally) = Default::default();
        Reader { schema, module, phase, demangled, places, decisions, tally }
    }

    fn name(&mut self, symbol: &str) -> String {
        let name = self.demangled.entry(symbol.to_owned());
        name.or_insert_with(|| demangle(stable_name(symbol))).clone()
    }

    fn about(&mut self, symbol: &str) -> Decision {
        Decision {
            policy: self.schema.policy,
            function: self.name(symbol),
            symbol: stable_name(symbol).to_owned(),
            module: self.module.clone(),
            ..Decision::default()
        }
    }

    fn add_call(&mut self, Placed { line, at }: Placed<log::Decision>) {
        self.tally.add(Tally::of(line.decision, line.stock));
        let question = |features: Vec<i32>| Question { features: features.into(), output: 0 };
        let decision = Decision {
            action: "inline".into(),
            object: self.name(&line.callee),
            callee: Some(stable_name(&line.callee).to_owned()),
            at,
            taken: line.decision,
            usual: line.stock,
            by: line.by,
            score: line.score,
            measured_bytes: line.saved,
            question: line.score.and(line.features).map(question),
            ..self.about(&line.caller)
        };
        self.decisions.push(decision);
    }

    /// The lines of one function or group, of which the first has the place.
    fn add_actions(&mut self, lines: &[Placed<Action>]) {
        let (first, has_offers) =
            (self.decisions.len(), Policy::of(self.schema).trainer == Trainer::Offers);
        let site = &lines[0];
        self.places.extend(site.at.clone().map(|at| (site.line.host().to_owned(), at)));
        let mut features: Option<Arc<[i32]>> = None;
        for Placed { line, .. } in lines {
            self.tally.add(Tally::of(line.decision, line.rule));
            features = line.features.as_deref().map(Arc::from).or(features);
            // Most of the actions of `tune` are passed over, for most functions.
            if !has_offers && !line.decision && !line.rule {
                continue;
            }
            let is_alike = |it: &&mut Decision| {
                let verdict = (it.taken, it.usual, &it.by) == (line.decision, line.rule, &line.by);
                !has_offers && verdict && it.score.or(line.score).is_none() && line.saved.is_none()
            };
            if let Some(alike) = self.decisions[first..].iter_mut().find(is_alike) {
                alike.action += &format!(", {}", line.action);
                continue;
            }
            let named = self.schema.outputs.iter().position(|&output| output == line.action);
            let output = if has_offers { Some(0) } else { named };
            let asked = line.score.and(features.clone().zip(output));
            let touched: Vec<String> = line.touches.iter().map(|name| self.name(name)).collect();
            let decision = Decision {
                action: line.action.clone(),
                object: touched.join(", "),
                at: site.at.clone(),
                taken: line.decision,
                usual: line.rule,
                by: line.by.clone(),
                score: line.score,
                measured_bytes: line.saved,
                question: asked.map(|(features, output)| Question { features, output }),
                ..self.about(line.host())
            };
            self.decisions.push(decision);
        }
    }
}
