//! x86-64, in Intel's syntax.

use super::instruction::{Change, Flow, Instruction, Operand, Operation, SP, Text};

const WORD: i64 = 8;

pub fn decode(text: &Text) -> Instruction {
    let in_place = |operation| text.computing(text.operand(0), operation, text.operand(1));
    match text.name {
        name if name.starts_with(['.', '<']) => text.flowing(Flow::Data),
        "ret" => text.flowing(Flow::Return),
        "call" => text.flowing(Flow::Call(text.target())),
        "jmp" => text.flowing(Flow::Jump(text.target())),
        name if name.starts_with('j') => text.branching(),
        "push" => text.flowing(Flow::Next).moving_sp(-WORD),
        "pop" => text.setting(Operand::Unknown).moving_sp(WORD),
        "leave" => {
            let (left, right) = (Operand::of("rbp"), Operand::Number(WORD));
            let changes = vec![Change { to: SP, left, operation: Operation::Add, right }];
            Instruction { changes, ..text.flowing(Flow::Next) }
        }
        "add" => in_place(Operation::Add),
        "sub" => in_place(Operation::Subtract),
        "and" => in_place(Operation::And),
        "mov" => text.setting(text.operand(1)),
        "lea" => {
            let address = text.operands.get(1).map_or("", |it| it.trim_matches(['[', ']']));
            match Vec::from_iter(address.split(' '))[..] {
                [base] => text.setting(Operand::of(base)),
                [base, "+", offset] => {
                    text.computing(Operand::of(base), Operation::Add, Operand::of(offset))
                }
                [base, "-", offset] => {
                    text.computing(Operand::of(base), Operation::Subtract, Operand::of(offset))
                }
                _ => text.setting(Operand::Unknown),
            }
        }
        "cmp" | "test" => text.flowing(Flow::Next),
        _ => text.setting(Operand::Unknown),
    }
}
