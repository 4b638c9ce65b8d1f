//! Replaces a fork with a choice among ways to start the region.

use super::analysis::Analysis;
use super::body::{self, Ways};
use super::captures::{self, Capture};
use super::effects::{self, Effects};
use super::runtime::{Call, FORK_COUNT, FORK_OUTLINED, OUTLINED_CAPTURES, Sharing};
use super::site::{CHANGED, Site, debug_call};
use super::veto::Veto;
use super::{Verdict, guard, shape};
use crate::session::exclusion::is_excluded;
use anyhow::{Result, anyhow, ensure};
use auspex_llvm::Predicate::*;
use auspex_llvm::{Builder, Function, Instruction, NewFunction, Type, Value};
use auspex_policy::openmp::{Config, Plan, Schedule};
use std::collections::BTreeSet;

/// Instructions of callees that may be inlined, so that their loops can change.
const MAX_INLINED: usize = 20_000;

pub struct Launch<'a, 'ir> {
    pub site: &'a Site<'ir>,
    pub effects: Effects<'ir>,
    pub captures: Vec<Capture<'ir>>,
    /// Whether every construct is in the outlined function, or can be inlined there.
    pub is_editable: bool,
    /// Whether the optimiser may regroup its arithmetic, and would do so otherwise if it knew more.
    has_fast_math: bool,
    cores: u32,
}

/// The functions to fork in place of the outlined one.
pub struct Entries<'ir> {
    chunked: Vec<(Schedule, Function<'ir>)>,
    /// It takes the size of the full team after the captures.
    folding: Option<Function<'ir>>,
}

impl<'a, 'ir> Launch<'a, 'ir> {
    pub fn of(site: &'a Site<'ir>, reassociate: bool, cores: u32) -> Verdict<Self> {
        site.check()?;
        let effects = effects::check(site)?;
        let holders = effects.holders();
        holders.iter().try_for_each(|&holder| shape::find(holder).map(drop))?;
        let mut code = effects.functions.iter().flat_map(|function| function.instructions());
        let has_fast_math = !reassociate && code.any(Instruction::may_reassociate);
        let callees = || holders.iter().filter(|&&it| it != site.outlined && it != site.body());
        let is_editable = callees().all(|&callee| may_inline(callee, site.body()))
            && callees().map(|it| it.instructions().count()).sum::<usize>() <= MAX_INLINED;
        Ok(Launch {
            site,
            effects,
            captures: captures::describe(site),
            is_editable,
            has_fast_math,
            cores,
        })
    }

    pub fn follow(&self, plan: &Plan, analysis: &Analysis, veto: &Veto) -> Result<()> {
        let (out, rest) = Builder::splitting(self.site.fork);
        let captures: Vec<Value> = self.site.captures().collect();
        let work = guard::write(analysis, &out, &captures).work;
        let steps = plan.below.iter().map(|&(bound, config)| (Some(bound), config));
        let steps = Vec::from_iter(steps.chain([(None, plan.otherwise)]));
        let (default, mut starts) = (out.new_block(), Vec::new());
        let mut is_ever_default = false;
        for (bound, config) in steps {
            let [then, otherwise, start] = [(); 3].map(|()| out.new_block());
            out.branch(
                bound.map_or(out.integer(1, 1), |it| out.is_below(work, it)),
                then,
                otherwise,
            );
            out.enter(then);
            let is_safe = veto.lets(&out, analysis, &captures, config, work, bound);
            is_ever_default |= is_safe != out.integer(1, 1);
            out.branch(is_safe, start, default);
            starts.push((start, config));
            out.enter(otherwise);
        }
        out.jump(default);
        let fallback = is_ever_default.then_some(Config::DEFAULT);
        let entries = self.prepare(plan.configs().chain(fallback).collect(), analysis)?;
        for (block, config) in
            starts.into_iter().map(|(block, it)| (block, Some(it))).chain([(default, fallback)])
        {
            out.enter(block);
            config.into_iter().for_each(|config| self.start(&out, config, &entries));
            out.jump(rest);
        }
        self.site.fork.erase();
        Ok(())
    }

    /// Whether a serial run can do without the runtime.
    fn is_self_sufficient(&self) -> bool {
        self.is_editable
            && self.effects.starts().all(|start| start.sharing() == Some(Sharing::Blocks))
            && self.effects.calls.iter().all(|&(call, _)| call != Call::Critical)
    }

    /// Makes the outlined function able to run in each of these ways.
    pub(super) fn prepare(
        &self,
        configs: BTreeSet<Config>,
        analysis: &Analysis,
    ) -> Result<Entries<'ir>> {
        let outlined = self.site.outlined;
        let in_body = |config: &Config| match config.schedule {
            Schedule::Serial if !self.is_self_sufficient() => Schedule::Default,
            schedule => schedule,
        };
        let has_blocks = self.effects.starts().any(|it| it.sharing() == Some(Sharing::Blocks));
        let folds = |it: &Config| it.team_divisor > 1 && it.schedule == Schedule::Default;
        let ways = Ways {
            schedules: Vec::from_iter(configs.iter().map(in_body).collect::<BTreeSet<_>>()),
            folds: has_blocks && configs.iter().any(folds),
            settles_auto: analysis.settles_auto,
        };
        let is_edited = ways.schedules != [Schedule::Default] || ways.folds || ways.settles_auto;
        self.inline_holders(is_edited)?;
        if is_edited {
            let loops =
                shape::find(outlined).map_err(|reason| anyhow!("internal error: {reason}"))?;
            body::generalise(outlined, &loops, &ways);
        }
        outlined.mark(CHANGED);
        for (parameter, capture) in (OUTLINED_CAPTURES..).zip(&self.captures) {
            if capture.is_unaliased && !self.has_fast_math {
                outlined.set_noalias(parameter);
            }
        }
        let is_chunked = |schedule: &&Schedule| schedule.chunks_per_thread().is_some();
        let chunked = ways.schedules.iter().filter(is_chunked).filter(|_| ways.schedules.len() > 1);
        let entries = Entries {
            chunked: chunked.map(|&schedule| (schedule, entry(outlined, Some(schedule)))).collect(),
            folding: ways.folds.then(|| entry(outlined, None)),
        };
        if configs.len() > 1 || ways.folds || self.has_fast_math {
            outlined.forbid_inlining();
        }
        Ok(entries)
    }

    /// The function that `-g` adds is always inlined, so that the flag changes no code.
    fn inline_holders(&self, is_edited: bool) -> Result<()> {
        let (outlined, holders) = (self.site.outlined, self.effects.holders());
        if let Some((call, body)) = debug_call(outlined).and_then(|it| Some((it, it.callee()?))) {
            ensure!(call.inline(), "cannot inline {}", body.display_name());
            body.erase();
        }
        let calls_holder =
            |call: &Instruction| call.callee().is_some_and(|it| holders.contains(&it));
        while let Some(call) = outlined.instructions().find(calls_holder).filter(|_| is_edited) {
            ensure!(call.inline(), "cannot inline a callee of {}", outlined.display_name());
        }
        Ok(())
    }

    pub(super) fn start(&self, out: &Builder<'ir>, config: Config, entries: &Entries<'ir>) {
        if config.schedule == Schedule::Serial {
            return self.start_alone(out);
        }
        let fork = self.site.fork;
        if config.team_divisor > 1 {
            let (location, team) = (fork.operand(0), full_team(out));
            let threads =
                out.pick(LLVMIntSLT, out.integer(32, config.threads(self.cores).into()), team);
            out.call_library(
                "__kmpc_push_num_threads",
                None,
                &[location, thread_id(out, location), threads],
            );
            if config.schedule == Schedule::Default {
                return self.start_folding(out, team, entries);
            }
        }
        let copy = out.copy(fork);
        if let Some((_, entry)) = entries.chunked.iter().find(|it| it.0 == config.schedule) {
            copy.set_operand(FORK_OUTLINED, **entry);
        }
    }

    /// Whatever team the runtime gives stands in for one of this size.
    pub(super) fn start_folding(
        &self,
        out: &Builder<'ir>,
        team: Value<'ir>,
        entries: &Entries<'ir>,
    ) {
        let fork = self.site.fork;
        let Some(entry) = entries.folding else {
            out.copy(fork);
            return;
        };
        let mut arguments = Vec::from_iter(fork.arguments().chain([out.resize(team, 64, true)]));
        arguments[FORK_COUNT] = out.integer(32, self.captures.len() as i64 + 1);
        arguments[FORK_OUTLINED] = *entry;
        out.call(fork.callee().expect("a fork is a direct call"), &arguments);
    }

    fn start_alone(&self, out: &Builder<'ir>) {
        let call = |numbers: [Value<'ir>; 2]| {
            let arguments = numbers.map(|it| out.slot(it)).into_iter().chain(self.site.captures());
            out.call(self.site.outlined, &Vec::from_iter(arguments));
        };
        if self.is_self_sufficient() {
            return call([0, body::request(Schedule::Serial)].map(|it| out.integer(32, it)));
        }
        let location = self.site.fork.operand(0);
        let thread = thread_id(out, location);
        out.call_library("__kmpc_serialized_parallel", None, &[location, thread]);
        call([thread, out.integer(32, 0)]);
        out.call_library("__kmpc_end_serialized_parallel", None, &[location, thread]);
    }
}

pub fn may_inline(callee: Function, into: Function) -> bool {
    !callee.has_attribute_named("noinline")
        && !is_excluded(callee)
        && callee.section() == into.section()
        && callee.target_features().eq(into.target_features())
        && callee.instructions().all(|it| it.intrinsic_stem() != Some(b"va_start"))
}

fn thread_id<'ir>(out: &Builder<'ir>, location: Value<'ir>) -> Value<'ir> {
    out.call_library("__kmpc_global_thread_num", Some(out.integer_type(32)), &[location])
}

/// The threads that the region would get.
pub fn full_team<'ir>(out: &Builder<'ir>) -> Value<'ir> {
    let ask = |name| out.call_library(name, Some(out.integer_type(32)), &[]);
    out.pick(LLVMIntSLT, ask("omp_get_max_threads"), ask("omp_get_thread_limit"))
}

/// A function that runs `outlined` under a schedule, or without one folds a team.
fn entry(outlined: Function, schedule: Option<Schedule>) -> Function {
    let wide = Builder::before(outlined.entry().terminator()).integer_type(64);
    let own = outlined.parameters().map(Value::type_of);
    let parameters: Vec<Type> = own.chain(schedule.is_none().then_some(wide)).collect();
    let way = schedule.map_or("folded", Schedule::name).replace('-', "_");
    let entry = outlined.add_neighbour(NewFunction {
        name: &format!("{}.{way}", outlined.display_name()),
        reach: auspex_llvm::Reach::Object,
        parameters: &parameters,
        result: None,
        attributes: outlined.attributes(),
    });
    entry.join_comdat_of(outlined);
    let (out, mut arguments) = (Builder::starting(entry), Vec::from_iter(entry.parameters()));
    let request = match schedule {
        Some(schedule) => out.integer(32, body::request(schedule)),
        None => body::folding_request(
            &out,
            out.resize(arguments.pop().expect("it was added"), 32, true),
        ),
    };
    arguments[1] = out.slot(request);
    out.call(outlined, &arguments);
    out.finish_function();
    entry
}
