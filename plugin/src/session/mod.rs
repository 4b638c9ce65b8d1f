//! What a policy is given to work with: the settings, the models, the log and the remarks.

pub mod bisect;
pub mod chooser;
pub mod docket;
mod environment;
pub mod exclusion;
mod host_options;
pub mod logbook;
pub mod run;
pub mod targets;

use anyhow::{Result, ensure};
use auspex_llvm::{Draft, Function, Module, options};
use auspex_policy::Policy;
use auspex_policy::decider::Decider;
use auspex_policy::settings::Settings;
use environment::Environment;
pub use host_options::HostOptions;
use logbook::Logbook;
use run::{Notes, Plan, Run, Step};
use std::cell::RefCell;
use std::ffi::CString;
use std::rc::Rc;
use std::sync::Arc;

/// One module's way through the host. `entry` takes it from the module, and passes it in.
#[derive(Clone)]
pub struct Session {
    pub environment: Arc<Environment>,
    pub run: Rc<Run>,
    pub host_options: HostOptions,
    /// The module is that of full LTO, and its code is generated on this thread alone.
    pub is_whole_link: bool,
    /// The pipeline ends in bitcode for a link.
    pub awaits_link: bool,
    /// No linker script tells one of the module's functions from another by its section.
    pub is_placed_alike: bool,
    /// The module's bitcode, where a bisection keeps it.
    kept_bitcode: Option<Rc<str>>,
}

impl Session {
    /// Outside a default pipeline the module has none yet, and the models decide.
    pub fn of(module: Module) -> Result<Session> {
        match module.attached::<Session>() {
            Some(session) => Ok(Session::clone(&session)),
            None => Environment::of_process().map(Session::new),
        }
    }

    /// For one named pass, whose parameters override the settings.
    pub fn with_parameters(module: Module, parameters: &str) -> Result<Session> {
        if parameters.is_empty() {
            return Session::of(module);
        }
        let environment = Environment::with_parameters(parameters)?;
        Ok(match module.attached::<Session>() {
            Some(session) => Session { environment, ..Session::clone(&session) },
            None => Session::new(environment),
        })
    }

    fn new(environment: Arc<Environment>) -> Session {
        let (run, host_options, is_whole_link, is_placed_alike, kept_bitcode) = Default::default();
        let awaits_link = false;
        Session {
            environment,
            run,
            host_options,
            is_whole_link,
            awaits_link,
            is_placed_alike,
            kept_bitcode,
        }
    }

    pub fn settings(&self) -> &Settings {
        &self.environment.settings
    }

    pub fn enables(&self, policy: &Policy) -> bool {
        self.settings().enables(policy.name)
    }

    /// Whether no other thread would see a change to LLVM's options.
    pub fn owns_options(&self) -> bool {
        options::host_is_clang() || self.is_whole_link
    }

    pub fn is_trial(&self) -> bool {
        self.run.notes.is_some()
    }

    /// Names the module in diagnostics.
    pub fn label(&self, module: Module) -> String {
        format!("{}{}", module.name(), if self.is_trial() { " (trial)" } else { "" })
    }

    pub fn decider(&self, policy: &'static Policy) -> Decider {
        Decider::new(policy, self.settings(), self.environment.models.clone())
    }

    /// One that follows this run's plan, and what the user replays for this log.
    pub fn replaying_decider(&self, policy: &'static Policy, book: &Logbook) -> Result<Decider> {
        let mut decider = self.decider(policy);
        (decider.replay, decider.plan) = (book.replay(self)?, self.run.plan.given.clone());
        Ok(decider)
    }

    /// Lets the hooks that `work` reaches in `module` find this session.
    pub fn lend<T>(&self, module: Module, work: impl FnOnce() -> T) -> T {
        let outer = module.detach::<Session>();
        module.attach(self.clone());
        let outcome = work();
        module.detach::<Session>();
        outer.inspect(|outer| module.attach(Session::clone(outer)));
        outcome
    }

    /// Has `work` compile a copy of the module under `plan`. Without a copy, it has no outcome.
    pub fn trial<'host, T>(
        &self,
        draft: Option<Draft<'host>>,
        plan: Plan,
        snapshot_before: Option<Step>,
        work: impl FnOnce(Draft<'host>) -> Option<T>,
    ) -> Result<(Option<T>, Notes)> {
        let notes = Some(RefCell::default());
        let run = Rc::new(Run { plan, snapshot_before, notes, ..Run::default() });
        let outcome = draft.and_then(|draft| {
            draft.module().attach(Session { run: run.clone(), ..self.clone() });
            work(draft)
        });
        Ok((outcome, run.take_notes()?))
    }

    /// Under `AUSPEX_VERIFY_IR`, checks one function or the module. Call it after each action.
    pub fn verify(&self, policy: &Policy, module: Module, part: Option<Function>) -> Result<()> {
        let broken = self.settings().verify_ir && module.is_broken(part);
        ensure!(!broken, "{} left invalid IR; please report it", policy.name);
        Ok(())
    }
}

/// A remark of the pass `auspex-NAME`, on a function that still has its body.
pub fn remark(name: &str, function: Function, is_passed: bool, text: &str) {
    let pass = CString::new(format!("auspex-{name}")).expect("a name is plain text");
    function.remark(&pass, is_passed, &format!("auspex {name}: {text}"));
}
