//! What Auspex does at each hook of its host, in the order of a compile.
//! `docs/internals/timeline.md` says which hosts call which.

mod passes;

use crate::effort;
use crate::machine::{backend, constants, finish, ranges, registers};
use crate::parallel::{openmp, profile};
use crate::session::docket::Docket;
use crate::session::{Session, bisect, exclusion};
use crate::size::{inline, merge, tune::early};
use anyhow::{Context, Error, Result};
use auspex_llvm::allocation::Allocation;
use auspex_llvm::machine::{BackEnd, Code};
use auspex_llvm::options::Machine;
use auspex_llvm::plugin::{Advisor, MachineStep, Pipeline, Plugin, Point, Stage};
use auspex_llvm::ranges::{RangeAdvisor, Ranges};
use auspex_llvm::{Function, Host, Module};
use std::ffi::CStr;

pub struct Auspex;

impl Plugin for Auspex {
    fn passes_at(&self, point: Point) -> Vec<String> {
        passes::at(point)
    }

    fn has_pass(&self, name: &str) -> bool {
        passes::named(name).is_some()
    }

    fn open(&self, module: Module, pipeline: Pipeline) -> Result<bool> {
        let mut session = Session::of(module)?;
        log::debug!("{}: {pipeline:?}", session.label(module));
        bisect::open(&mut session, module, pipeline)?;
        session.awaits_link = pipeline.awaits_link;
        module.attach(session.clone());
        let has_changed = exclusion::open(&session, module, || openmp::is_asked(&session, module))?;
        profile::note(&session, module, pipeline).map(|()| has_changed)
    }

    fn run_pass(&self, host: &Host, module: Module, name: &str, parameters: &str) -> Result<bool> {
        let run = passes::named(name).context("no such pass")?;
        let session = Session::with_parameters(module, parameters)?;
        let has_changed = run(&session, host, module)?;
        log::debug!("{}: {name} ran, changed: {has_changed}", session.label(module));
        if passes::is_last(name) {
            early::finish(module);
            effort::link::finish(&session, module);
            // A linker calls no hook between here and its back end.
            let is_last_chance = session.is_whole_link && !session.is_trial();
            let tell = if is_last_chance { backend::prepare } else { backend::expect };
            host.machine().inspect(|machine| tell(module, machine));
            effort::finish(&session, module);
        }
        Ok(has_changed)
    }

    fn resume(&self, host: &Host, module: Module) -> Result<bool> {
        openmp::run_at_link(&Session::of(module)?, host, module)
    }

    fn start(&self, host: &Host, module: Module, pipeline: Pipeline) -> Result<()> {
        early::finish(module);
        let mut session = Session::of(module)?;
        if !session.is_trial() {
            profile::add_recorder(&session, module, pipeline)?;
            effort::start(&mut session, host, module, pipeline)?;
            module.attach(session.clone());
        }
        if session.run.plan.at_minimum_size {
            effort::goal::as_at_minimum_size(module);
        }
        if pipeline.stage != Stage::Compile || !pipeline.optimises() {
            return Ok(());
        }
        if !pipeline.awaits_link {
            return early::choose(&session, module);
        }
        if effort::applies(&session, module) {
            merge::carry_to_link(host, module);
        }
        Ok(())
    }

    fn inline_advisor(&self, module: Module, phase: &str) -> Result<Option<Box<dyn Advisor>>> {
        inline::advisor(&Session::of(module)?, module, phase)
    }

    fn peephole(&self, host: &Host, function: Function, place: u32) -> Result<bool> {
        early::peephole(host, function, place)
    }

    fn skips_optimiser_pass(&self, module: Module, pass: &[u8]) -> bool {
        early::skips(module, pass)
    }

    fn prepare_back_end(&self, module: Module, machine: &mut Machine) {
        backend::prepare(module, machine);
    }

    fn begin_back_end(&self, module: Module, holds_code: bool) -> bool {
        backend::begin(module, holds_code)
    }

    fn enter(&self, module: Module, function: Option<Function>) {
        backend::enter(module, function);
    }

    fn skips_machine_pass(&self, module: Module, pass: &[u8]) -> bool {
        backend::skips(module, pass)
    }

    fn wants(&self, function: Function, step: MachineStep) -> bool {
        backend::wants(function, step)
    }

    fn repeat_constants(&self, code: Code, function: Function) -> Result<()> {
        constants::repeat(&Session::of(function.module())?, code, function)
    }

    fn range_advisor(&self, live: &Ranges, function: Function) -> Result<Option<RangeAdvisor>> {
        match finish::is_ours(function) {
            true => ranges::advisor(&Session::of(function.module())?, live, function),
            false => Ok(None),
        }
    }

    fn reassign_registers(&self, allocation: &Allocation, function: Function) -> Result<()> {
        registers::reassign(&Session::of(function.module())?, allocation, function)
    }

    fn trusted_classes(&self, function: Function) -> Option<&'static CStr> {
        backend::trusted_classes(function)
    }

    fn inspect(&self, code: Code, function: Function) -> Result<()> {
        match finish::is_ours(function) {
            true => finish::inspect(&Session::of(function.module())?, code, function),
            false => Ok(()),
        }
    }

    fn share_code<'ir>(&self, back_end: &'ir BackEnd, module: Module<'ir>) -> Result<bool> {
        finish::share(&Session::of(module)?, back_end, module)
    }

    fn end_back_end(&self, module: Module) -> Result<()> {
        backend::end(module);
        registers::forget_runs(module);
        module.detach::<Docket>().map_or(Ok(()), |docket| docket.file(&Session::of(module)?))
    }

    fn intercept(&self, module: Module, error: Error) -> Option<Error> {
        match module.attached::<Session>() {
            Some(session) => session.run.keep_error(error),
            None => Some(error),
        }
    }
}
