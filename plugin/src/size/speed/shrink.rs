//! `shrink-cold`: gives `-Oz` to the functions that were compiled with `-Os` and are not hot.
//!
//! It comes after all inlining, which so stays as the build expects. A function that could then
//! need another helper, or gain a branch, stays as it is. Its code stays where `-Os` keeps it.

use super::purse::{Offer, Purse};
use crate::analysis::helpers::Processor;
use crate::analysis::marks;
use crate::session::chooser::Chooser;
use crate::size::merge;
use anyhow::Result;
use auspex_llvm::{Attribute, Function, Host, Module};
use auspex_policy::speed::SHRINK_COLD;

/// Whether any function changed.
pub fn all<'ir>(
    host: &Host,
    module: Module<'ir>,
    functions: impl Iterator<Item = Function<'ir>>,
    purse: &mut Purse,
    chooser: &mut Chooser,
) -> Result<bool> {
    let (lets_go, mut has_changed) = (merge::lets_go(chooser.session, host, module), false);
    for function in functions.filter(|&it| !it.has(Attribute::MinSize) && is_plain(it)) {
        let offer = Offer { function, detail: None, action: SHRINK_COLD, load: 0.0, bytes: 0.0 };
        if purse.buys(offer, chooser)? {
            if !lets_go(function) {
                function.set_string_attribute("nooutline", b"");
            }
            function.add(Attribute::MinSize);
            marks::claim(function);
            has_changed = true;
        }
    }
    Ok(has_changed)
}

fn is_plain(function: Function) -> bool {
    let processor = Processor::of(function);
    function.instructions().all(|it| processor.helper(it).is_none() && !processor.may_branch(it))
}
