//! Finds the parallel regions, and those of their clauses that show outside them.

use super::runtime::{FORK, FORK_CAPTURES, FORK_OUTLINED, OUTLINED_CAPTURES};
use super::{Verdict, require};
use crate::analysis::flow::{closure, next_instructions};
use crate::session::exclusion::is_excluded;
use auspex_llvm::{Attribute, Function, Instruction, Module, Opcode, Value};

/// On an outlined function that has been changed, so that a second run passes it by.
pub const CHANGED: &str = "auspex-openmp";

pub struct Site<'ir> {
    pub name: String,
    pub fork: Instruction<'ir>,
    pub outlined: Function<'ir>,
}

pub fn find(module: Module) -> Vec<Site> {
    if module.function(FORK).is_none() {
        return Vec::new();
    }
    let path = module.source_file();
    let file = path.rsplit(['/', '\\']).next().unwrap_or_default();
    let mut sites = Vec::new();
    for function in module.definitions() {
        for (ordinal, fork) in function.instructions().filter(|&call| is_fork(call)).enumerate() {
            let outlined = fork.arguments().nth(FORK_OUTLINED).and_then(Value::as_function);
            let is_new = |outlined: &Function| outlined.string_attribute(CHANGED).is_none();
            if let Some(outlined) = outlined.filter(|it| it.is_defined()).filter(is_new) {
                // With `-g`, clang gives the function around a nested region another name.
                let holder = function.display_name().replace("_debug__", "");
                sites.push(Site { name: format!("{file}:{holder}#{ordinal}"), fork, outlined });
            }
        }
    }
    sites
}

pub fn is_fork(instruction: Instruction) -> bool {
    instruction.callee_name() == FORK
}

/// With `-g`, the outlined function only passes its arguments on to another: this is that call.
pub fn debug_call(outlined: Function) -> Option<Instruction> {
    outlined.instructions().find(|call| {
        call.callee().is_some_and(|callee| {
            callee.display_name().contains(".omp_outlined_debug__")
                && callee.is_defined()
                && callee.only_user().is_some()
        })
    })
}

impl<'ir> Site<'ir> {
    pub fn captures(&self) -> impl Iterator<Item = Value<'ir>> + use<'ir> {
        self.fork.arguments().skip(FORK_CAPTURES)
    }

    /// The function that holds the region's code.
    pub fn body(&self) -> Function<'ir> {
        debug_call(self.outlined).and_then(Instruction::callee).unwrap_or(self.outlined)
    }

    pub fn check(&self) -> Verdict<()> {
        let has = |attribute| self.body().has(attribute) || self.fork.function().has(attribute);
        require(!is_excluded(self.fork.function()), "its function is excluded")?;
        require(!has(Attribute::OptNone), "it is not optimised")?;
        require(!has(Attribute::OptSize) && !has(Attribute::MinSize), "it is optimised for size")?;
        let is_passed_on = |user: Value<'ir>| user == *self.fork || self.is_direct_call(user);
        require(self.outlined.users().all(is_passed_on), super::UNFAMILIAR)?;
        let wanted = self.outlined.parameters().skip(OUTLINED_CAPTURES).map(Value::type_of);
        let is_plain = self.fork.opcode() == Opcode::LLVMCall
            && self.outlined.symbol().is_local()
            && self.outlined.parameters().count() >= OUTLINED_CAPTURES
            && wanted.eq(self.captures().map(Value::type_of));
        require(is_plain, super::UNFAMILIAR)
    }

    /// The user's clause that settles the team.
    pub fn team_clause(&self) -> Option<String> {
        let pushed = self.fork.function().instructions().find_map(|push| {
            let clause = push.callee_name().strip_prefix(b"__kmpc_push_")?;
            self.is_next_fork_after(push).then(|| clause.escape_ascii().to_string())
        });
        let has_if = self.outlined.users().any(|user| self.is_direct_call(user));
        pushed.or(has_if.then(|| "if".to_owned()))
    }

    /// As clang writes for an `if` clause that is false.
    fn is_direct_call(&self, user: Value<'ir>) -> bool {
        user.as_instruction().and_then(Instruction::callee) == Some(self.outlined)
    }

    fn is_next_fork_after(&self, push: Instruction<'ir>) -> bool {
        let next = |at| if is_fork(at) { Vec::new() } else { next_instructions(at) };
        closure([push], next).contains(&self.fork)
    }
}
