//! The bytes that a module has earned, and the choice of what to spend them on.

use crate::analysis::bytes;
use crate::analysis::functions::{emitted, may_leave};
use crate::session::chooser::Chooser;
use crate::session::exclusion::is_open_for_size;
use crate::session::{Session, bisect};
use anyhow::Result;
use auspex_llvm::{Function, Module};
use auspex_policy::scales::Scales;
use auspex_policy::search::spending;
use auspex_policy::settings::Goal;
use auspex_policy::target::Target;

pub struct Purse {
    scales: Scales,
    left: f32,
    /// How many times over an offer must repay its bytes.
    pub least_return: f32,
}

pub struct Offer<'ir> {
    pub function: Function<'ir>,
    /// Tells it from the function's other offers of this action.
    pub detail: Option<String>,
    pub action: &'static str,
    /// Instructions saved, each times its heat.
    pub load: f32,
    pub bytes: f32,
}

/// The share of its estimated bytes that a module can spend. With these, the training projects end a
/// little smaller than stock.
fn earnings(target: Target) -> f32 {
    match target {
        Target::X86 => 0.2,
        Target::RiscV => 0.08,
        Target::AArch64 => 0.07,
        Target::Wasm => 0.06,
        Target::Thumb => 0.05,
    }
}

impl Purse {
    pub fn new(session: &Session, module: Module, target: Target) -> Purse {
        let settings = session.settings();
        // Code that must stay in its place shares nothing.
        let earned = |function: Function| {
            let share = earnings(target) * if may_leave(function) { 1.0 } else { 0.5 };
            share * bytes::of(function.blocks()) as f32
        };
        let all = emitted(module).filter(|&it| is_open_for_size(it)).map(earned).sum::<f32>();
        let percent = session.run.plan.spending.unwrap_or(spending::PREDICTED);
        let left = match settings.goal {
            Goal::Balanced if settings.enables("tune") => all * percent as f32 / 100.0,
            Goal::Balanced => 0.0,
            _ => f32::INFINITY,
        };
        Purse { scales: settings.scales(), left, least_return: 1.0 }
    }

    pub fn is_worth(&self, load: f32, bytes: f32) -> bool {
        load > 0.0 && self.scales.bytes(load) >= self.least_return * bytes.max(1.0)
    }

    /// Whether to act. Only for an offer that [`Self::is_worth`] its bytes.
    pub fn buys(&mut self, offer: Offer, chooser: &mut Chooser) -> Result<bool> {
        let Offer { function, detail, action, load, bytes } = offer;
        let name = function.display_name();
        let site = detail.map_or(name.to_string(), |detail| format!("{name} > {detail}"));
        let worth = self.scales.bytes(load);
        let mut verdict = chooser.weigh(&site, action, bytes <= self.left.max(0.0), None, 0.0);
        verdict.score = Some(worth - bytes);
        chooser.note(&site, action, verdict);
        let choice = || bisect::speed(function, &site, action);
        if !verdict.decision || !chooser.admits(function.module(), choice)? {
            return Ok(false);
        }
        self.left -= bytes;
        let terms = format!(": about {bytes:.0} bytes, for time worth {worth:.0}");
        let terms = if load > 0.0 { &terms } else { "" };
        chooser.remark(function, &format!("'{site}' gets {action}{terms}"));
        Ok(true)
    }
}
