//! How a pointer or a function is used. Every walk is capped, so a busy value costs no more
//! than a quiet one, and a capped walk's answer does not depend on the order of uses.

use crate::analysis::bytes;
use auspex_llvm::{Function, Instruction, Opcode, Value};

const MAX_USES: usize = 64;

/// What is done with a value and with the addresses computed from it.
#[derive(Clone, Copy, Default)]
pub struct PointerUses {
    pub any: bool,
    pub accesses: i32,
    pub escapes: i32,
    pub called: bool,
}

impl PointerUses {
    pub fn of(pointer: Value) -> PointerUses {
        let mut uses = PointerUses { any: !pointer.is_unused(), ..PointerUses::default() };
        let mut derived = Vec::from_iter(pointer.is_pointer().then_some(pointer));
        let mut walked = 0;
        while let Some(address) = derived.pop() {
            for user in address.users().filter_map(Value::as_instruction) {
                walked += 1;
                if walked > MAX_USES {
                    let many = MAX_USES as i32 / 2;
                    return PointerUses { any: true, accesses: many, escapes: many, called: false };
                }
                match user.opcode() {
                    Opcode::LLVMGetElementPtr => {
                        // A variable index keeps an object in memory, as an escape does.
                        uses.escapes += i32::from(!user.operands().skip(1).all(Value::is_constant));
                        derived.push(*user);
                    }
                    Opcode::LLVMICmp => {}
                    _ if bytes::is_marker(user) => {}
                    _ if user.accessed_pointer() == Some(address)
                        || bytes::is_memory_intrinsic(user) =>
                    {
                        uses.accesses += 1
                    }
                    _ if user.called() == Some(address) => uses.called = true,
                    _ => uses.escapes += 1,
                }
            }
        }
        uses
    }
}

/// The uses of a function that will outlive the current pass.
pub struct FunctionUses<'ir> {
    pub count: i32,
    /// Empty where there are too many to look at.
    pub calls: Vec<Instruction<'ir>>,
    pub address_taken: bool,
}

impl<'ir> FunctionUses<'ir> {
    pub fn of(function: Function<'ir>) -> FunctionUses<'ir> {
        if function.users().nth(MAX_USES).is_some() {
            return FunctionUses {
                count: MAX_USES as i32,
                calls: Vec::new(),
                address_taken: false,
            };
        }
        let mut uses = FunctionUses { count: 0, calls: Vec::new(), address_taken: false };
        for user in function.users().filter(|&user| !is_in_dead_function(user)) {
            uses.count += 1;
            match user.as_instruction().filter(|call| call.callee() == Some(function)) {
                Some(call) => uses.calls.push(call),
                None => uses.address_taken = true,
            }
        }
        uses
    }
}

/// The uses of a local variable that code can change.
pub struct VariableUses<'ir> {
    /// One for each use.
    pub users: Vec<Function<'ir>>,
    pub stores: usize,
}

impl<'ir> VariableUses<'ir> {
    /// `None` for anything else, and for one that has many uses, or one in data.
    pub fn of(variable: Value<'ir>) -> Option<VariableUses<'ir>> {
        variable.as_symbol().filter(|it| it.is_local() && variable.is_mutable_global())?;
        let (mut uses, mut waiting) =
            (VariableUses { users: Vec::new(), stores: 0 }, vec![variable]);
        while let Some(address) = waiting.pop() {
            for user in address.users().filter(|&user| !is_in_dead_function(user)) {
                match user.as_instruction() {
                    _ if uses.users.len() == MAX_USES || user.as_symbol().is_some() => return None,
                    Some(instruction) => {
                        uses.users.push(instruction.function());
                        uses.stores += usize::from(instruction.opcode() != Opcode::LLVMLoad);
                    }
                    None => waiting.push(user),
                }
            }
        }
        Some(uses)
    }
}

/// LLVM deletes a dead COMDAT function only when the pass ends.
fn is_in_dead_function(user: Value) -> bool {
    user.as_instruction()
        .map(Instruction::function)
        .is_some_and(|host| host.is_deletable() && host.is_unused())
}

pub fn is_last_use(call: Instruction, callee: Function) -> bool {
    let mut others = callee.users().filter(|&user| user != *call);
    callee.is_deletable()
        && others.by_ref().take(MAX_USES).all(is_in_dead_function)
        && others.next().is_none()
}
