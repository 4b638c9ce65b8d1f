//! RV32 and RV64, with the aliases that a listing uses.

use super::instruction::{Flow, Instruction, Operand, Operation, Target, Text, number};

const BRANCHES: &str = "beq bne blt bge bltu bgeu beqz bnez blez bgez bltz bgtz";
/// Their first operand is read.
const STORES: &str = "sb sh sw sd";

pub fn decode(text: &Text) -> Instruction {
    let is_in = |list: &str| list.split(' ').any(|name| name == text.name);
    let last = text.operands.last().copied().unwrap_or_default();
    // Twenty bits, for the top of a signed word.
    let upper = || number(last).map(|bits| i64::from((bits as i32).wrapping_shl(12)));
    let binary = |operation| text.computing(text.operand(1), operation, text.operand(2));
    match text.name {
        name if name.starts_with(['.', '<']) => text.flowing(Flow::Data),
        "ret" | "mret" | "sret" => text.flowing(Flow::Return),
        "j" | "jr" => text.flowing(Flow::Jump(target(last))),
        "jal" | "jalr" => text.flowing(Flow::Call(target(last))),
        _ if is_in(BRANCHES) => text.branching(),
        _ if is_in(STORES) => text.flowing(Flow::Next),
        "add" | "addi" | "addiw" => binary(Operation::Add),
        "sub" => binary(Operation::Subtract),
        "slli" => binary(Operation::ShiftLeft),
        "andi" => binary(Operation::And),
        "mv" | "li" => text.setting(text.operand(1)),
        "lui" => text.setting(upper().map_or(Operand::Unknown, Operand::Number)),
        "auipc" => {
            let address = upper().map(|offset| offset.wrapping_add_unsigned(text.address));
            text.setting(address.map_or(Operand::Unknown, Operand::Number))
        }
        "cm.push" | "cm.pop" => text.flowing(Flow::Next).moving_sp(number(last).unwrap_or(0)),
        "cm.popret" | "cm.popretz" => {
            text.flowing(Flow::Return).moving_sp(number(last).unwrap_or(0))
        }
        _ => text.setting(Operand::Unknown),
    }
}

/// An address, a register, or `OFFSET(REGISTER)`.
fn target(text: &str) -> Target {
    match text.strip_suffix(')').and_then(|it| it.split_once('(')) {
        Some((offset, base)) => (Operand::of(base), number(offset).unwrap_or(0)),
        None => (Operand::of(text), 0),
    }
}
