//! Raises a function from `-Oz` to `-Os` (`build-brisk`) and to `-O2` (`build-fast`), and lets its
//! hottest loops be vectorised and unrolled (`widen-loops`).

use super::passes;
use super::purse::{Offer, Purse};
use crate::analysis::flow::{Flow, LoopId};
use crate::analysis::functions::{HASTENED, is_at_minimum_size, is_bare};
use crate::analysis::helpers::Processor;
use crate::analysis::{bytes, heat, marks};
use crate::session::chooser::Chooser;
use crate::size::inline::branches::handles_mask;
use anyhow::Result;
use auspex_llvm::{Attribute, Function, Host, Opcode};
use auspex_policy::speed::{BUILD_BRISK, BUILD_FAST, WIDEN_LOOPS};
use auspex_policy::target::Target;
use rustc_hash::FxHashMap;

/// The shares of its time that code saves, and of its bytes that it adds.
struct Trade {
    time: f32,
    bytes: f32,
}

const MOST_WIDENED_BYTES: i32 = 200;
/// The padding that aligns a function or a loop.
const PADDING_BYTES: f32 = 8.0;

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum Level {
    #[default]
    AsItWas,
    Brisk,
    Fast,
    /// With the least heat of the loops that are widened.
    Wide(f32),
}

pub struct Levels<'ir> {
    target: Target,
    /// Each with whether its last offer was declined.
    reached: FxHashMap<Function<'ir>, (Level, bool)>,
}

impl<'ir> Levels<'ir> {
    pub fn new(target: Target) -> Self {
        Levels { target, reached: FxHashMap::default() }
    }

    fn level(&self, function: Function<'ir>) -> Level {
        self.reached.get(&function).map_or(Level::AsItWas, |it| it.0)
    }

    pub fn is_raised(&self, function: Function<'ir>) -> bool {
        self.level(function) > Level::AsItWas
    }

    fn trade(&self, to: Level) -> Trade {
        // The others lose LLVM's machine outliner with `minsize`.
        let has_outliner = !matches!(self.target, Target::X86 | Target::Wasm);
        match to {
            Level::Brisk if has_outliner => Trade { time: 0.12, bytes: 0.14 },
            Level::Brisk => Trade { time: 0.08, bytes: 0.06 },
            Level::Fast => Trade { time: 0.04, bytes: 0.4 },
            _ => Trade { time: 0.15, bytes: 6.0 },
        }
    }

    /// By as many levels as are worth their bytes.
    pub fn raise(
        &mut self,
        function: Function<'ir>,
        is_recursive: bool,
        purse: &mut Purse,
        chooser: &mut Chooser,
    ) -> Result<()> {
        // Faster code keeps more in registers, which each level of a recursion saves on a small stack.
        if is_recursive && is_bare(function.module()) {
            return Ok(());
        }
        let whole = (heat::load(function.blocks()), bytes::of(function.blocks()) as f32);
        while let (level, false) = self.reached.get(&function).copied().unwrap_or_default() {
            let (next, action, (load, size)) = match level {
                Level::AsItWas => (Level::Brisk, BUILD_BRISK, whole),
                Level::Brisk if may_gain_branches(function) => break,
                Level::Brisk => (Level::Fast, BUILD_FAST, whole),
                Level::Fast => match self.worthy_loops(function, purse) {
                    Some((least, part)) => (Level::Wide(least), WIDEN_LOOPS, part),
                    None => break,
                },
                Level::Wide(_) => break,
            };
            let trade = self.trade(next);
            let padding = if next == Level::Fast { PADDING_BYTES } else { 0.0 };
            let (load, bytes) = (trade.time * load, trade.bytes * size + padding);
            if !purse.is_worth(load, bytes) {
                break;
            }
            let is_bought =
                purse.buys(Offer { function, detail: None, action, load, bytes }, chooser)?;
            self.reached.insert(function, if is_bought { (next, false) } else { (level, true) });
        }
        Ok(())
    }

    /// Their least heat, and their load and bytes.
    fn worthy_loops(&self, function: Function, purse: &Purse) -> Option<(f32, (f32, f32))> {
        let (flow, trade) = (Flow::of(function), self.trade(Level::Wide(0.0)));
        let describe = |id: LoopId| {
            let blocks = || flow[id].blocks.iter().copied();
            let (load, size) = (heat::load(blocks()), bytes::of(blocks()) as f32);
            let least = heat::of_block(flow[id].header);
            purse.is_worth(trade.time * load, trade.bytes * size).then_some((least, (load, size)))
        };
        let loops = simple_loops(&flow).into_iter().filter_map(describe);
        loops.reduce(|a, b| (a.0.min(b.0), (a.1.0 + b.1.0, a.1.1 + b.1.1)))
    }

    /// Gives the function the attributes and the passes of its level.
    pub fn build(&self, host: &Host, function: Function<'ir>) -> Result<()> {
        let level = self.level(function);
        if level > Level::AsItWas {
            let was = if is_at_minimum_size(function) { &b"minsize"[..] } else { b"optsize" };
            function.set_string_attribute(HASTENED, was);
            marks::claim(function);
            function.add(Attribute::OptSize);
            host.drop_attribute(function, "minsize");
        }
        if level > Level::Brisk {
            host.drop_attribute(function, "optsize");
        }
        passes::simplify(host, function, level > Level::AsItWas)?;
        if let Level::Wide(least) = level {
            let flow = Flow::of(function);
            let headers = simple_loops(&flow).into_iter().map(|id| flow[id].header);
            // Rotation has made another block the header.
            let headers = Vec::from_iter(headers.filter(|&it| heat::of_block(it) >= least / 2.0));
            passes::widen(host, function, &headers)?;
        }
        if level > Level::Brisk {
            // The back end now makes a branch of a select wherever it expects that to be faster.
            let selects = function.instructions().filter(|it| it.opcode() == Opcode::LLVMSelect);
            selects.for_each(|select| select.mark_unpredictable());
        }
        Ok(())
    }
}

/// At `-O2` the back end copies the blocks that it has made for a choice, with their branches.
fn may_gain_branches(function: Function) -> bool {
    let processor = Processor::of(function);
    function.instructions().any(|it| processor.may_branch(it) || handles_mask(it))
}

/// The short, innermost ones without calls.
fn simple_loops(flow: &Flow) -> Vec<LoopId> {
    let is_simple = |&id: &LoopId| {
        let blocks = || flow[id].blocks.iter().copied();
        blocks().all(|block| flow.loop_of(block) == Some(id))
            && bytes::of(blocks()) <= MOST_WIDENED_BYTES
            && !blocks().flat_map(|block| block.instructions()).any(bytes::is_real_call)
    };
    flow.loops().filter(is_simple).collect()
}
