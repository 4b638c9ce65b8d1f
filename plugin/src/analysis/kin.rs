//! Which functions refer to which. What stock makes of a function depends on all that it uses, and
//! whether stock keeps it at all depends on all that use it.

use crate::analysis::flow::closure;
use auspex_llvm::{Function, Instruction, Opcode, Symbol, Value};

/// The symbols that a function's code or a variable's contents refer to.
pub fn mentioned<'ir>(holder: Symbol<'ir>) -> Vec<Symbol<'ir>> {
    let function = holder.0.as_function();
    let code = || function.into_iter().flat_map(Function::instructions);
    // A function's own operand is its personality, which only a landing pad needs.
    let has_own = function.is_none() || code().any(|it| it.opcode() == Opcode::LLVMLandingPad);
    let own = holder.0.operands().filter(|_| has_own);
    let operands = own.chain(code().flat_map(|instruction| instruction.operands()));
    let parts = |constant: Value<'ir>| {
        constant.operands().filter(move |it| constant.as_symbol().is_none() && it.is_constant())
    };
    let constants = closure(operands.filter(|it| it.is_constant() && !it.is_integer()), parts);
    constants.into_iter().filter_map(Value::as_symbol).collect()
}

/// The defined functions among these symbols, and among all that they refer to at any remove.
pub fn with_used<'ir>(symbols: impl IntoIterator<Item = Symbol<'ir>>) -> Vec<Function<'ir>> {
    let functions = closure(symbols, mentioned).into_iter().filter_map(|it| it.0.as_function());
    functions.filter(|function| function.is_defined()).collect()
}

/// The same for these symbols and for all that refer to them at any remove.
pub fn around<'ir>(symbols: impl IntoIterator<Item = Symbol<'ir>>) -> Vec<Function<'ir>> {
    let holder = |user: Value<'ir>| user.as_instruction().map(Instruction::function);
    let users = |used: Value<'ir>| used.users().map(move |it| holder(it).map_or(it, |it| *it));
    let above = closure(symbols.into_iter().map(|symbol| symbol.0), users);
    with_used(above.into_iter().filter_map(Value::as_symbol))
}
