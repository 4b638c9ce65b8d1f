//! Thumb, Arm and AArch64, which are written much alike.

use super::instruction::{Flow, Instruction, Operand, Operation, Text, number};

const CONDITIONS: &str = "eq ne hs lo cs cc mi pl vs vc hi ls ge lt gt le";
/// Those that may have a condition, with no other name that starts like one of them and ends so.
const CONDITIONAL: &str = "b bl bx blx push pop vpush vpop add sub mov ldr ldm str";
/// Their first operand is read.
const READERS: [&str; 9] = ["st", "vst", "cm", "ccm", "tst", "teq", "it", "pl", "prfm"];

/// The name without its width and its condition, and whether it had one of those.
fn bare(name: &str) -> (&str, bool) {
    let name = name.trim_end_matches(".w").trim_end_matches(".n");
    let stems =
        CONDITIONS.split(' ').filter_map(|it| Some(name.strip_suffix(it)?.trim_end_matches('.')));
    stems
        .filter(|stem| CONDITIONAL.split(' ').any(|it| it == *stem))
        .map(|stem| (stem, true))
        .next()
        .unwrap_or((name, false))
}

/// `word_at` reads a literal.
pub fn decode(
    text: &Text,
    is_64: bool,
    word_at: &(dyn Fn(u64) -> Option<i64> + Sync),
) -> Instruction {
    let (name, is_conditional) = bare(text.name);
    let first = text.operands.first().copied().unwrap_or_default();
    let instruction = match name {
        _ if name.starts_with(['.', '<']) => text.flowing(Flow::Data),
        "b" => text.flowing(Flow::Jump(text.target())),
        "cbz" | "cbnz" | "tbz" | "tbnz" => return text.branching(),
        "bl" | "blx" | "blr" | "blxns" => text.flowing(Flow::Call(text.target())),
        "bx" | "bxns" if first == "lr" => text.flowing(Flow::Return),
        "ret" | "retaa" | "retab" | "eret" => text.flowing(Flow::Return),
        "bx" | "br" | "tbb" | "tbh" => text.flowing(Flow::Jump((Operand::Unknown, 0))),
        "push" | "vpush" => text.flowing(Flow::Next).moving_sp(-list_bytes(&text.operands)),
        "stmdb" if first == "sp!" => {
            text.flowing(Flow::Next).moving_sp(-list_bytes(&text.operands[1..]))
        }
        "pop" | "vpop" => popping(text, &text.operands),
        "ldm" if first == "sp!" => popping(text, &text.operands[1..]),
        _ if first == "pc" => {
            let is_return = text.operands.iter().any(|it| ["lr", "[sp]"].contains(it));
            text.flowing(if is_return { Flow::Return } else { Flow::Jump((Operand::Unknown, 0)) })
        }
        "add" | "adds" | "addw" => arithmetic(text, Operation::Add),
        "sub" | "subs" | "subw" => arithmetic(text, Operation::Subtract),
        "lsl" | "lsls" => arithmetic(text, Operation::ShiftLeft),
        "and" => arithmetic(text, Operation::And),
        "rsbs" | "rsb" => text.computing(text.operand(2), Operation::Subtract, text.operand(1)),
        "mov" | "movs" | "movw" if text.operands.len() == 2 => text.setting(text.operand(1)),
        "ldr" if !is_64 && text.operands.get(1) == Some(&"[pc") => {
            let address = text.comment.split(' ').next().and_then(number);
            text.setting(
                address.and_then(|it| word_at(it as u64)).map_or(Operand::Unknown, Operand::Number),
            )
        }
        _ if READERS.iter().any(|start| name.starts_with(start)) => text.flowing(Flow::Next),
        _ => text.setting(Operand::Unknown),
    };
    let instruction = written_back(text).into_iter().fold(instruction, Instruction::moving_sp);
    Instruction { is_conditional, ..instruction }
}

fn list_bytes(registers: &[&str]) -> i64 {
    registers.iter().map(|it| if it.trim_start_matches('{').starts_with('d') { 8 } else { 4 }).sum()
}

fn popping(text: &Text, registers: &[&str]) -> Instruction {
    let returns = registers.last().is_some_and(|last| last.ends_with("pc}"));
    text.flowing(if returns { Flow::Return } else { Flow::Next }).moving_sp(list_bytes(registers))
}

/// With two operands, or three, or three and a shift.
fn arithmetic(text: &Text, operation: Operation) -> Instruction {
    let shifted = |shift: &str| {
        let bits = u32::try_from(number(shift.strip_prefix("lsl ")?)?).ok()?;
        number(text.operands[2])?.checked_shl(bits)
    };
    match text.operands[..] {
        [_, _] => text.computing(text.operand(0), operation, text.operand(1)),
        [_, _, _] => text.computing(text.operand(1), operation, text.operand(2)),
        [_, _, _, shift] => text.computing(
            text.operand(1),
            operation,
            shifted(shift).map_or(Operand::Unknown, Operand::Number),
        ),
        _ => text.setting(Operand::Unknown),
    }
}

/// What `[sp, #-16]!` and `[sp], #16` add to the stack pointer.
fn written_back(text: &Text) -> Option<i64> {
    match text.operands[..] {
        [.., "[sp", offset] if offset.ends_with("]!") => number(offset),
        [.., "[sp]", offset] => number(offset),
        _ => None,
    }
}
