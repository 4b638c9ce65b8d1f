//! Where code may go. A linker script can place an object or a section by its name, and code that
//! it put in RAM must not call into flash.

use super::target::Target;
use crate::analysis::functions::{is_at_minimum_size, is_listed_as_used, is_optimised_for_size};
use crate::session::Session;
use auspex_llvm::{Attribute, Function, Host, Module, Reach};
use auspex_policy::target::Architecture;

pub struct Placement {
    is_forbidden: bool,
    /// WebAssembly has no sections to place.
    is_placeless: bool,
    /// At `-Oz`, code may leave its section for another of the same object.
    minimum_size_frees: bool,
    pub has_function_sections: bool,
    /// A profile sorts functions into `.text.hot` and `.text.unlikely`.
    has_profile: bool,
    /// That of a body whose users are all copies that the linker may take from any object.
    copies_reach: Reach,
}

impl Placement {
    pub fn of(session: &Session, host: &Host, module: Module, target: &Target) -> Placement {
        let is_placeless = target.architecture == Architecture::Wasm;
        Placement {
            is_forbidden: host.forbids_outlining(),
            is_placeless,
            // Firmware for a processor without an outliner can count on each section being whole,
            // if its linker script names any.
            minimum_size_frees: !target.is_bare || target.stock_outlines || session.is_placed_alike,
            has_function_sections: host.has_function_sections(),
            has_profile: module.has_flag("ProfileSummary"),
            copies_reach: if is_placeless { Reach::HiddenCopies } else { reach(module, target) },
        }
    }

    /// Whether this function's code may go to a new function, or stand in for another's.
    pub fn lets_go(&self, function: Function) -> bool {
        let is_free = self.is_placeless
            || (self.minimum_size_frees && is_at_minimum_size(function))
            || self.is_in_plain_text(function);
        is_free && !self.is_forbidden
    }

    /// Whether it goes to `.text`, as a new local function does.
    fn is_in_plain_text(&self, function: Function) -> bool {
        let symbol = function.symbol();
        let has_prefix = self.has_profile
            || function.has(Attribute::Cold)
            || function.has_attribute_named("hot");
        let has_own = self.has_function_sections
            || symbol.comdat_members() > 0
            || symbol.has_equivalents()
            || is_listed_as_used(function);
        !has_prefix && !has_own
    }

    /// That of a body which holds the code of `users`.
    pub fn reach<'ir>(&self, mut users: impl Iterator<Item = Function<'ir>>) -> Reach {
        let are_copies = users.all(|user| user.symbol().has_equivalents());
        if are_copies { self.copies_reach } else { Reach::Object }
    }
}

/// A hidden COMDAT does not survive `objcopy --localize-hidden` in two objects, and a library
/// would export any other. Code with landing pads has such a hidden COMDAT under stock too.
fn reach(module: Module, target: &Target) -> Reach {
    let is_for_library = module.has_flag("PIC Level") && !module.has_flag("PIE Level");
    match () {
        _ if target.is_bare => Reach::Object,
        _ if !is_for_library => Reach::Copies,
        _ if module.definitions().any(|it| it.personality().is_some()) => Reach::HiddenCopies,
        _ => Reach::Object,
    }
}

/// [`Placement::lets_go`], for the actions of `tune` that share machine code.
pub fn lets_go(
    session: &Session,
    host: &Host,
    module: Module,
) -> impl Fn(Function) -> bool + use<> {
    let placement = Target::of(module).map(|target| Placement::of(session, host, module, &target));
    move |function| placement.as_ref().is_some_and(|placement| placement.lets_go(function))
}

/// Writes `-mno-outline` into bitcode, because the link may not be given it.
pub fn carry_to_link(host: &Host, module: Module) {
    if host.forbids_outlining() {
        let functions = module.definitions().filter(|&function| is_optimised_for_size(function));
        functions.for_each(|function| function.set_string_attribute("nooutline", b""));
    }
}
