//! Replaces a fork with a choice among ways to start the region.

use super::analysis::Analysis;
use super::captures::Capture;
use super::runtime::{FORK_OUTLINED, OUTLINED_CAPTURES};
use super::site::{CHANGED, Site, debug_call};
use super::{body, guard, shape};
use anyhow::{Context, Result, anyhow, ensure};
use auspex_llvm::Predicate::*;
use auspex_llvm::{Builder, Function, NewFunction, Type, Value};
use auspex_policy::openmp::{Config, Plan, Schedule};
use std::collections::BTreeSet;

pub struct Launch<'a, 'ir> {
    pub site: &'a Site<'ir>,
    pub captures: Vec<Capture<'ir>>,
    /// Whether the optimiser may regroup its arithmetic, and would do so otherwise if it knew more.
    pub has_fast_math: bool,
    pub cores: u32,
}

impl<'ir> Launch<'_, 'ir> {
    pub fn follow(&self, plan: &Plan, analysis: &Analysis) -> Result<()> {
        let is_tested = |config: Config| config.moves_iterations() && !analysis.premises.is_empty();
        let fallback = plan.configs().any(is_tested).then_some(Config::DEFAULT);
        let entries =
            self.prepare(plan.configs().chain(fallback).map(|it| it.schedule).collect())?;
        let (out, rest) = Builder::splitting(self.site.fork);
        let captures: Vec<Value> = self.site.captures().collect();
        let default = fallback.map(|config| (out.new_block(), config));
        let start = |config: Config| {
            if let Some((otherwise, _)) = default.filter(|_| is_tested(config)) {
                let (holds, then) =
                    (guard::write_independence(analysis, &out, &captures), out.new_block());
                out.branch(holds, then, otherwise);
                out.enter(then);
            }
            self.start(&out, config, &entries);
            out.jump(rest);
        };
        // Only leaving cores idle needs the work to be certain.
        let idling = plan.below.iter().filter(|(_, config)| config.idles_cores());
        let tally_limit = idling.map(|&(bound, _)| bound).fold(0.0, f64::max);
        let estimate = || guard::write(analysis, &out, &captures, tally_limit).work;
        let work = (!plan.below.is_empty()).then(estimate);
        for (&(bound, config), work) in plan.below.iter().zip(work.into_iter().cycle()) {
            let (then, otherwise) = (out.new_block(), out.new_block());
            out.branch(out.is_below(work, bound), then, otherwise);
            out.enter(then);
            start(config);
            out.enter(otherwise);
        }
        start(plan.otherwise);
        if let Some((block, config)) = default {
            out.enter(block);
            start(config);
        }
        self.site.fork.erase();
        Ok(())
    }

    /// Changes the outlined function, and gives the functions to fork for its other schedules.
    pub(super) fn prepare(
        &self,
        schedules: BTreeSet<Schedule>,
    ) -> Result<Vec<(Schedule, Function<'ir>)>> {
        let (outlined, schedules) = (self.site.outlined, Vec::from_iter(schedules));
        if let Some(call) = debug_call(outlined) {
            let body = call.callee().context("a debug call has a callee")?;
            ensure!(call.inline(), "cannot inline {}", body.display_name());
            body.erase();
        }
        let loops = shape::find(outlined).map_err(|reason| anyhow!("internal error: {reason}"))?;
        body::generalise(outlined, &loops, &schedules);
        outlined.mark(CHANGED);
        for (parameter, capture) in (OUTLINED_CAPTURES..).zip(&self.captures) {
            if capture.is_unaliased && !self.has_fast_math {
                outlined.set_noalias(parameter);
            }
        }
        let is_chunked = |schedule: &&Schedule| schedule.chunks_per_thread().is_some();
        let chunked = schedules.iter().filter(is_chunked).filter(|_| schedules.len() > 1);
        let entries = chunked.map(|&schedule| (schedule, entry(outlined, schedule))).collect();
        if schedules.len() > 1 || self.has_fast_math {
            outlined.forbid_inlining();
        }
        Ok(entries)
    }

    pub(super) fn start(
        &self,
        out: &Builder<'ir>,
        config: Config,
        entries: &[(Schedule, Function<'ir>)],
    ) {
        let (fork, int) = (self.site.fork, Some(out.integer_type(32)));
        if config.schedule == Schedule::Serial {
            let numbers =
                [0, body::request(config.schedule)].map(|it| out.slot(out.integer(32, it)));
            let arguments: Vec<Value> = numbers.into_iter().chain(self.site.captures()).collect();
            out.call(self.site.outlined, &arguments);
            return;
        }
        if config.team_divisor > 1 {
            let location = fork.operand(0);
            let thread = out.call_library("__kmpc_global_thread_num", int, &[location]);
            let most = out.call_library("omp_get_max_threads", int, &[]);
            let wanted = out.integer(32, config.threads(self.cores).into());
            let threads = out.pick(LLVMIntSLT, wanted, most);
            out.call_library("__kmpc_push_num_threads", None, &[location, thread, threads]);
        }
        let copy = out.copy(fork);
        if let Some((_, entry)) = entries.iter().find(|(schedule, _)| *schedule == config.schedule)
        {
            copy.set_operand(FORK_OUTLINED, **entry);
        }
    }
}

/// A function that runs `outlined` under `schedule`.
fn entry(outlined: Function, schedule: Schedule) -> Function {
    let parameters: Vec<Type> = outlined.parameters().map(Value::type_of).collect();
    let entry = outlined.add_neighbour(NewFunction {
        name: &format!("{}.{}", outlined.display_name(), schedule.name().replace('-', "_")),
        reach: auspex_llvm::Reach::Object,
        parameters: &parameters,
        result: None,
        attributes: outlined.attributes(),
    });
    entry.join_comdat_of(outlined);
    let (out, mut arguments) = (Builder::starting(entry), Vec::from_iter(entry.parameters()));
    arguments[1] = out.slot(out.integer(32, body::request(schedule)));
    out.call(outlined, &arguments);
    out.finish_function();
    entry
}
