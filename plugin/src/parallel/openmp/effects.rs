//! Legality, first part: nothing that a region runs can see its team.

use super::library::{known, may_report};
use super::runtime::{Call, LoopStart};
use super::site::Site;
use super::{Verdict, require};
use crate::analysis::flow::{Flow, closure};
use auspex_llvm::{Block, Function, Instruction, Opcode, Value};
use std::collections::HashSet;

/// How the reason ends where a callee's body is not seen.
pub const UNSEEN: &str = "whose effects are unknown";

pub struct Effects<'ir> {
    /// The functions that the region runs, its own first.
    pub functions: Vec<Function<'ir>>,
    /// Their calls to the runtime.
    pub calls: Vec<(Call, Instruction<'ir>)>,
}

pub fn check<'ir>(site: &Site<'ir>) -> Verdict<Effects<'ir>> {
    let mut effects = Effects { functions: vec![site.outlined], calls: Vec::new() };
    let (mut seen, mut done) = (HashSet::from([site.outlined]), 0);
    while let Some(&function) = effects.functions.get(done) {
        let flow = Flow::of(function);
        // An exception that is not caught ends the program, and to catch one takes an unknown call.
        let is_last_word =
            |call: &Instruction<'ir>| flow.is_doomed(call.block()) && may_report(*call);
        let code = user_blocks(function).into_iter().flat_map(Block::instructions);
        for instruction in code.filter(|it| !is_last_word(it)) {
            check_access(instruction)?;
            let callee = check_call(instruction)?;
            effects.functions.extend(callee.filter(|&callee| seen.insert(callee)));
            effects.calls.extend(Call::of(instruction).map(|call| (call, instruction)));
        }
        done += 1;
    }
    require(effects.starts().next().is_some(), "it has no worksharing loop")?;
    Ok(effects)
}

impl<'ir> Effects<'ir> {
    pub fn starts(&self) -> impl Iterator<Item = LoopStart<'ir>> {
        self.calls.iter().filter_map(|&(_, instruction)| LoopStart::of(instruction))
    }

    /// The functions that hold a construct of the team, or call one that does.
    pub fn holders(&self) -> Vec<Function<'ir>> {
        let constructs = self.calls.iter().filter(|(call, _)| call.is_for_team());
        let callers = |callee: Function<'ir>| {
            let calls = move |caller: &Function<'ir>| caller.callees().any(|it| it == callee);
            self.functions.iter().copied().filter(calls)
        };
        closure(constructs.map(|(_, instruction)| instruction.function()), callers)
    }
}

/// Leaves out the atomic way to finish a reduction, which clang writes beside the plain way.
fn user_blocks(function: Function) -> Vec<Block> {
    closure([function.entry()], |block| {
        let end = block.terminator();
        let tested = end.condition().and_then(Value::as_instruction);
        match tested.and_then(Call::of) {
            // The first successor is the default, and the second is case 1.
            Some(Call::Reduce) if end.opcode() == Opcode::LLVMSwitch => {
                block.successors().take(2).collect()
            }
            _ => block.successors().collect::<Vec<_>>(),
        }
    })
}

fn check_access<'ir>(instruction: Instruction<'ir>) -> Verdict<()> {
    let parts = |constant: Value<'ir>| {
        let is_expression = constant.is_constant() && constant.as_symbol().is_none();
        if is_expression { constant.operands().collect() } else { Vec::new() }
    };
    let symbols = instruction.operands().filter(|operand| operand.is_global_address());
    let is_personal = |part: &Value| part.as_symbol().is_some_and(|it| it.is_thread_local());
    require(!closure(symbols, parts).iter().any(is_personal), "it uses thread-local data")?;
    let is_volatile = instruction.is_atomic_or_volatile() && !instruction.is_atomic();
    require(!is_volatile, "its threads may talk through a volatile access")
}

/// The callee, if it has to be checked in turn.
fn check_call(call: Instruction) -> Verdict<Option<Function>> {
    let Some(called) = call.called().filter(|_| known(call).is_none()) else { return Ok(None) };
    require(called.as_asm().is_none(), "it holds inline assembly")?;
    let callee = match called.as_symbol() {
        Some(_) => called.as_function().ok_or("it calls through an alias")?,
        None => return Err("it makes an indirect call".into()),
    };
    let name = callee.display_name();
    if Call::of(call).is_some() {
        if let Some(start) = LoopStart::of(call) {
            require(start.is_loop(), "it holds sections or a distribute loop")?;
            require(start.sharing().is_some(), ORDERED)?;
        }
        return Ok(None);
    }
    if let Some(entry) = name.strip_prefix("__kmpc_") {
        return Err(construct(entry));
    }
    if name.starts_with("omp_") {
        return Err(format!("it calls {name}, which can see the team"));
    }
    let is_visible =
        callee.is_defined() && !callee.symbol().is_interposable() && call.calls_as_declared(callee);
    require(is_visible, &format!("it calls {name}, {UNSEEN}"))?;
    Ok(Some(callee))
}

const ORDERED: &str = "it has an ordered clause";

fn construct(entry: &str) -> String {
    let reasons = [
        ("dispatch", ORDERED),
        ("ordered", ORDERED),
        ("doacross", ORDERED),
        ("threadprivate", "it uses thread-local data"),
        ("copyprivate", "it has a copyprivate clause"),
        ("task", "it holds tasks"),
        ("cancel", "it can be cancelled"),
        ("masked", "it picks a thread by its number"),
        ("fork", "it holds another parallel region"),
        ("push", "it holds another parallel region"),
    ];
    match reasons.iter().find(|(part, _)| entry.contains(part)) {
        Some((_, reason)) => (*reason).into(),
        None => format!("it calls __kmpc_{entry}, which can see the team"),
    }
}
