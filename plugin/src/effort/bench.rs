//! Trial compiles of one module, and the account of the work that they take.

use crate::session::Session;
use crate::session::run::{Notes, Plan, Step};
use anyhow::Result;
use auspex_llvm::{Emission, Function, Host, Module};
use auspex_policy::search::attribution::Sharing;
use auspex_policy::settings::Settings;
use auspex_policy::sizes::{FunctionSize, Size, charged_function_sizes, undefined_symbols};
use auspex_policy::{Place, Policy, Trainer};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CString;

/// Work counts in hundredths of a stock compile. It never depends on the clock.
pub const WHOLE: u32 = 100;
/// Generating code for every function, and reading a snapshot whatever is kept of it.
const BACK_END: u32 = 50;
const READING: u32 = 8;
pub const LATE: u32 = READING + BACK_END;

pub struct Bench<'a> {
    session: &'a Session,
    host: &'a Host,
    module: Module<'a>,
    start: Vec<u8>,
    /// Without debug information, where that leaves the code as it is.
    plain_start: Option<Vec<u8>>,
    left: u32,
    allotted: u32,
}

pub struct Object {
    pub bytes: u64,
    pub undefined: BTreeSet<String>,
}

pub struct Trial {
    pub bytes: u64,
    pub functions: BTreeMap<String, FunctionSize>,
    pub notes: Notes,
}

impl Trial {
    fn of((object, notes): (Option<Vec<u8>>, Notes)) -> Result<Option<Trial>> {
        let measure = |object: Vec<u8>| {
            Ok(Trial {
                bytes: Size::of(&object)?.total(),
                functions: charged_function_sizes(&object)?,
                notes,
            })
        };
        object.map(measure).transpose()
    }

    /// What the functions are expected to add to a linked program.
    pub fn linked_bytes(&self) -> f64 {
        let sharing = Sharing::default();
        self.functions.iter().map(|(name, size)| f64::from(sharing.bytes(name, Some(size)))).sum()
    }
}

/// The steps whose changes span functions, and so would blur what each function costs.
pub fn blurring_steps() -> Vec<Step> {
    Step::all(|policy| policy.trainer == Trainer::Offers)
}

/// What is left of the pipeline at `step`.
fn passes_from(step: Step) -> Result<CString> {
    let left = Vec::from_iter(Policy::in_order().skip_while(|it| Step::Of(it.name) != step));
    let mut passes = Vec::from_iter(left.iter().map(|policy| policy.pass_name()));
    if left.iter().any(|policy| policy.place < Place::Last) {
        passes.push("globaldce".into());
    }
    Ok(CString::new(passes.join(","))?)
}

fn instructions(module: Module) -> u64 {
    module.definitions().map(|function| function.instructions().count() as u64).sum()
}

impl<'a> Bench<'a> {
    pub fn new(session: &'a Session, host: &'a Host, module: Module<'a>) -> Bench<'a> {
        Bench {
            session,
            host,
            module,
            start: module.to_bitcode(),
            plain_start: None,
            left: session.settings().budget() * WHOLE,
            allotted: 0,
        }
    }

    pub fn settings(&self) -> &'a Settings {
        self.session.settings()
    }

    /// Gives the next stage this percentage of the work, after one compile to check the result.
    pub fn allot(&mut self, percent: u32) {
        self.allotted = self.left.saturating_sub(WHOLE) * percent / 100;
    }

    pub fn affords(&self, work: u32) -> bool {
        work <= self.allotted
    }

    /// How many trials of every function's code generation the stage can still afford.
    pub fn late_trials(&self, reserve: u32) -> f32 {
        self.allotted.saturating_sub(reserve) as f32 / LATE as f32
    }

    /// The share of the code that the stage can afford to generate once more.
    pub fn late_share(&self, reserve: u32) -> f32 {
        self.allotted.saturating_sub(reserve + READING) as f32 / BACK_END as f32
    }

    fn spend(&mut self, work: u32) {
        log::trace!("{}: a trial for {work} of the {} left", self.module.name(), self.left);
        self.left = self.left.saturating_sub(work);
        self.allotted = self.allotted.saturating_sub(work);
    }

    /// The very object that the host would write under `plan`.
    pub fn exact(&mut self, plan: &Plan) -> Result<Option<Object>> {
        self.spend(WHOLE);
        let (object, _) = self.compile(&self.start, plan, None, Emission::Exact)?;
        let describe = |object: Vec<u8>| {
            let undefined = undefined_symbols(&object)?.into_iter().map(str::to_owned).collect();
            Ok(Object { bytes: Size::of(&object)?.total(), undefined })
        };
        object.map(describe).transpose()
    }

    /// Runs the whole pipeline, and measures each function.
    pub fn whole(
        &mut self,
        plan: &Plan,
        snapshot: Option<Step>,
        emission: Emission,
    ) -> Result<Option<Trial>> {
        self.spend(WHOLE);
        if self.plain_start.is_none() && self.can_strip() {
            self.plain_start = self.host.draft(self.module, &self.start).map(|mut draft| {
                draft.strip_debug_info();
                draft.module().to_bitcode()
            });
        }
        Trial::of(self.compile(
            self.plain_start.as_ref().unwrap_or(&self.start),
            plan,
            snapshot,
            emission,
        )?)
    }

    /// Goes on from a snapshot taken before `step`, with the wanted functions alone.
    pub fn late(
        &mut self,
        snapshot: &[u8],
        step: Step,
        plan: Plan,
        emission: Emission,
        is_wanted: impl Fn(Function) -> bool,
    ) -> Result<Option<Trial>> {
        let Some(mut draft) = self.host.draft(self.module, snapshot) else {
            self.spend(LATE);
            return Ok(None);
        };
        let before = instructions(draft.module());
        draft.keep_only(is_wanted);
        self.spend(
            READING + (u64::from(BACK_END) * instructions(draft.module()) / before.max(1)) as u32,
        );
        let passes = passes_from(step)?;
        Trial::of(self.session.trial(Some(draft), plan, None, |mut draft| {
            draft.optimise(Some(&passes));
            draft.emit(emission)
        })?)
    }

    fn compile(
        &self,
        bitcode: &[u8],
        plan: &Plan,
        snapshot: Option<Step>,
        emission: Emission,
    ) -> Result<(Option<Vec<u8>>, Notes)> {
        let draft = self.host.draft(self.module, bitcode);
        self.session.trial(draft, plan.clone(), snapshot, |mut draft| {
            draft.optimise(None);
            draft.emit(emission)
        })
    }

    /// Coverage and sample profiles find their places by source line.
    fn can_strip(&self) -> bool {
        self.module.has_metadata_named("llvm.dbg.cu")
            && !self.module.has_metadata_named("llvm.gcov")
            && !self
                .module
                .definitions()
                .any(|function| function.has_attribute_named("use-sample-profile"))
    }
}
