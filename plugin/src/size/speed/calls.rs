//! `inline-hot`: inlines a call if the time that the model expects it to save outweighs its bytes.

use super::purse::{Offer, Purse};
use crate::analysis::bytes;
use crate::analysis::functions::emitted;
use crate::analysis::heat::{self, Heat};
use crate::session::Session;
use crate::session::chooser::Chooser;
use crate::size::inline::late::Referee;
use anyhow::Result;
use auspex_llvm::{Function, Host, Instruction, Module};
use auspex_policy::settings::Goal;
use auspex_policy::speed::{Effect, INLINE_HOT};
use rustc_hash::{FxHashMap, FxHashSet};

/// Few calls save more instructions for each byte, so colder ones are not worth a forecast.
const BEST_CASE: Effect = Effect { instructions: 8.0, bytes: 8.0 };
/// In one round, how far it follows the calls that inlining brings in.
const DEPTH: usize = 3;
/// The model's estimates for a callee's blocks may be far apart, however rarely it loops.
const MOST_TURNS: f32 = 16.0;

pub struct Calls<'ir> {
    referee: Referee,
    /// Each function that may change or be copied, with the calls inlined into it so far.
    growth: FxHashMap<Function<'ir>, u32>,
    /// Each with its callee's growth at that time. `None` for a call that stays.
    forecasts: FxHashMap<Instruction<'ir>, (u32, Option<Effect>)>,
    ordinals: FxHashMap<(Function<'ir>, Function<'ir>), u32>,
    /// In the order in which they lost their last caller.
    dead: Vec<Function<'ir>>,
    is_dead: FxHashSet<Function<'ir>>,
}

fn stock_inlines(host: &Host, call: Instruction) -> bool {
    host.with_analyses(|analyses| analyses.stock_inlines_for_size(call))
}

fn calls_in<'ir>(function: Function<'ir>) -> impl Iterator<Item = (Instruction<'ir>, f32)> {
    function.blocks().flat_map(|block| {
        let calls = block.instructions().filter(|it| it.callee().is_some_and(Function::is_defined));
        calls.map(move |call| (call, heat::of_block(block)))
    })
}

/// Whether `inline` has kept a call that stock inlines and that may be worth its bytes.
pub fn any_was_kept(host: &Host, module: Module, session: &Session) -> bool {
    let scales = session.settings().scales();
    let is_hot = |heat: f32| scales.bytes(heat * BEST_CASE.instructions) >= BEST_CASE.bytes;
    emitted(module).flat_map(calls_in).any(|(call, heat)| is_hot(heat) && stock_inlines(host, call))
}

impl<'ir> Calls<'ir> {
    pub fn new(referee: Referee, free: &[Function<'ir>]) -> Self {
        let growth = free.iter().map(|&function| (function, 0)).collect();
        let (forecasts, ordinals, dead, is_dead) = Default::default();
        Calls { referee, growth, forecasts, ordinals, dead, is_dead }
    }

    pub fn has_grown(&self, function: Function<'ir>) -> bool {
        self.growth[&function] > 0
    }

    pub fn is_recursive(&self, function: Function) -> bool {
        self.referee.is_recursive(function)
    }

    pub fn has_died(&self, function: Function<'ir>) -> bool {
        self.is_dead.contains(&function)
    }

    pub fn inline_into(
        &mut self,
        host: &Host,
        caller: Function<'ir>,
        purse: &mut Purse,
        chooser: &mut Chooser,
    ) -> Result<()> {
        for _ in 0..DEPTH {
            // All forecasts first, since each change has LLVM analyse the caller again.
            let mut worthy = Vec::new();
            for (call, heat) in calls_in(caller) {
                if purse.is_worth(heat * BEST_CASE.instructions, BEST_CASE.bytes)
                    && let Some(effect) = self.forecast(host, call, chooser)?
                    && purse.is_worth(heat * effect.instructions, self.net_bytes(call, effect))
                {
                    worthy.push((call, heat, effect));
                }
            }
            let before = self.growth[&caller];
            for (call, heat, effect) in worthy {
                self.offer(host, call, heat, effect, purse, chooser)?;
            }
            if self.growth[&caller] == before {
                break;
            }
        }
        Ok(())
    }

    fn forecast(
        &mut self,
        host: &Host,
        call: Instruction<'ir>,
        chooser: &mut Chooser,
    ) -> Result<Option<Effect>> {
        let Some(&growth) = call.callee().and_then(|it| self.growth.get(&it)) else {
            return Ok(None);
        };
        if let Some(&(_, effect)) = self.forecasts.get(&call).filter(|it| it.0 == growth) {
            return Ok(effect);
        }
        let is_wanted =
            chooser.session.settings().goal == Goal::Balanced || stock_inlines(host, call);
        let mut effect = None;
        if let Some(features) = is_wanted.then(|| self.referee.features(host, call)).flatten() {
            let scores = chooser.decider.score(|scorer| scorer.scores(&features.to_vec()))?;
            effect = Some(
                scores.map_or(Effect::estimate(&features), |it| Effect::predicted(&features, &it)),
            );
        }
        self.forecasts.insert(call, (growth, effect));
        Ok(effect)
    }

    fn is_last_use(&self, call: Instruction<'ir>, callee: Function<'ir>) -> bool {
        let is_gone = |user: Option<Instruction<'ir>>| {
            user.is_some_and(|it| it == call || self.has_died(it.function()))
        };
        callee.is_deletable()
            && callee.symbol().comdat_members() <= 1
            && callee.symbol().live_users().all(|user| is_gone(user.as_instruction()))
    }

    fn net_bytes(&self, call: Instruction<'ir>, effect: Effect) -> f32 {
        // Another object may need a shared function anyway.
        let dying =
            call.callee().filter(|&it| it.symbol().is_local() && self.is_last_use(call, it));
        let freed = dying.map_or(0, |callee| bytes::of(callee.blocks()));
        (effect.bytes - freed as f32).max(0.0)
    }

    fn offer(
        &mut self,
        host: &Host,
        call: Instruction<'ir>,
        heat: f32,
        effect: Effect,
        purse: &mut Purse,
        chooser: &mut Chooser,
    ) -> Result<()> {
        let (caller, callee) = (call.function(), call.callee().expect("it has a forecast"));
        self.forecasts.insert(call, (self.growth[&callee], None));
        let is_stock = chooser.session.settings().goal == Goal::Small;
        let Some(change) = self.referee.change(call, is_stock) else { return Ok(()) };
        let ordinal = self.ordinals.entry((caller, callee)).and_modify(|it| *it += 1).or_default();
        let detail = Some(format!("{} #{ordinal}", callee.display_name()));
        let (load, bytes) = (heat * effect.instructions, self.net_bytes(call, effect));
        if !purse
            .buys(Offer { function: caller, detail, action: INLINE_HOT, load, bytes }, chooser)?
        {
            return Ok(());
        }
        let dies = self.is_last_use(call, callee);
        // The copy takes the marks with it, so the callee wears those of this call for a moment.
        let own = Heat::of(callee);
        let entry = own.at(callee.entry()).max(f32::MIN_POSITIVE);
        own.mark_with(|its| heat * (its / entry).min(MOST_TURNS));
        let is_inlined = host.inline(call);
        let is_counted = callee.profiled_calls().is_some() && is_inlined;
        own.mark_with(|its| if is_counted { its * (1.0 - heat / entry).max(0.0) } else { its });
        if is_inlined {
            self.forecasts.remove(&call);
            self.referee.record(change);
            self.growth.entry(caller).and_modify(|calls| *calls += 1);
            self.dead.extend((dies && self.is_dead.insert(callee)).then_some(callee));
        }
        Ok(())
    }

    /// Last of all, since a new function could otherwise take the address of one that is known here.
    pub fn erase_dead(self, host: &Host) {
        for function in self.dead {
            if function.symbol().live_users().next().is_none() {
                host.forget(function);
                function.erase();
            }
        }
    }
}
