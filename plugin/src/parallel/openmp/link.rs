//! Puts off a region that calls into another file until the link, where LTO shows the callee.
//!
//! By then the optimiser has reshaped its loops. So the compile keeps a copy as the front end
//! wrote it, which no pass touches:
//!
//!     fork(region, n)   =>   fork(never ? copy : region, n)
//!
//! The optimiser has to keep all that either needs. A link without the plugin finds that `never`
//! is false, and drops the copy. A link with it decides on the copy, and forks that if it changes.

use super::effects::UNSEEN;
use super::runtime::{FORK_OUTLINED, holds_construct};
use super::site::{Site, is_fork};
use super::sketch::is_recursive;
use anyhow::Result;
use auspex_llvm::{Attribute, Builder, Function, Host, Instruction, Module, Opcode};

/// On the copy. Its value is the region's name.
const WAITING: &str = "auspex-openmp-waiting";
const MAX_INLINED_CALLS: usize = 64;

/// What the pipeline of a compile does to a loop, and that of a link counts on.
const CATCH_UP: &str = "lower-expect,sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,\
    loop-mssa(licm,loop-rotate,licm),simplifycfg,instcombine<no-verify-fixpoint>";

/// Gives the copy. None unless the `reason` for leaving the region alone is a callee that is not
/// seen, or if a clause settles its team, which the link might no longer see.
pub fn put_off<'ir>(site: &Site<'ir>, reason: &str) -> Option<Function<'ir>> {
    (reason.ends_with(UNSEEN) && site.team_clause().is_none()).then_some(())?;
    let copy = site.outlined.duplicate();
    inline_first(copy, |callee| callee == site.body());
    let is_wanted = |callee: Function| {
        !callee.symbol().is_interposable()
            && super::launch::may_inline(callee, copy)
            && !is_recursive(callee)
            && holds_construct(callee)
    };
    (0..MAX_INLINED_CALLS).for_each(|_| inline_first(copy, is_wanted));
    copy.forbid_inlining();
    copy.add(Attribute::OptNone);
    copy.set_string_attribute(WAITING, site.name.as_bytes());
    // ThinLTO would inline the fork into a module that sees neither version.
    let holder = site.fork.function();
    if holder.symbol().is_emitted() && !holder.has_attribute_named("alwaysinline") {
        holder.forbid_inlining();
    }
    let out = Builder::before(site.fork);
    site.fork.set_operand(FORK_OUTLINED, out.select(out.false_at_link(), *copy, *site.outlined));
    Some(copy)
}

fn inline_first<'ir>(function: Function<'ir>, is_wanted: impl Fn(Function<'ir>) -> bool) {
    let calls =
        |it: &Instruction<'ir>| it.callee().is_some_and(|it| it.is_defined() && is_wanted(it));
    function.instructions().find(calls).map(Instruction::inline);
}

/// A fork that now starts a fresh copy of its region, as there may be several forks of one.
pub struct Resumed<'ir> {
    pub site: Site<'ir>,
    optimised: Function<'ir>,
}

pub fn resume<'ir>(module: Module<'ir>) -> Vec<Resumed<'ir>> {
    let code = module.definitions().flat_map(Function::instructions);
    let forks: Vec<Instruction> = code.filter(|&it| is_fork(it)).collect();
    let resume = |fork: Instruction<'ir>| {
        let choice = fork.operand(FORK_OUTLINED).as_opcode(Opcode::LLVMSelect)?;
        let arms = [choice.operand(1).as_function()?, choice.operand(2).as_function()?];
        let place =
            arms.iter().position(|it| it.is_defined() && it.string_attribute(WAITING).is_some())?;
        let name = String::from_utf8_lossy(arms[place].string_attribute(WAITING)?).into_owned();
        let outlined = arms[place].duplicate();
        outlined.allow_optimising();
        outlined.allow_inlining();
        fork.set_operand(FORK_OUTLINED, *outlined);
        Some(Resumed { site: Site { name, fork, outlined }, optimised: arms[1 - place] })
    };
    forks.into_iter().filter_map(resume).collect()
}

impl Resumed<'_> {
    pub fn finish(self, host: &Host, has_changed: bool) -> Result<()> {
        if has_changed {
            return host.run_recipe(self.site.outlined, CATCH_UP);
        }
        self.site.fork.set_operand(FORK_OUTLINED, *self.optimised);
        self.site.outlined.erase();
        Ok(())
    }
}
