//! One function as tokens and constants, and how it is used.

use crate::size::merge::lowering;
use crate::size::merge::rules::{Rules, is_hint, may_be_jump, may_name_body};
use crate::size::merge::tokens::{Token, push_operation};
use auspex_llvm::{Function, Instruction, Keep, Symbol, Value};
use rustc_hash::FxHashMap;

pub struct Shape<'ir> {
    pub function: Function<'ir>,
    pub tokens: Vec<Token<'ir>>,
    /// What each `Token::Slot` stands for.
    pub constants: Vec<Value<'ir>>,
    /// The instruction and the operand index of each of those.
    pub slots: Vec<(Instruction<'ir>, usize)>,
    pub recursive_calls: Vec<Instruction<'ir>>,
    pub bytes: i32,
    pub makes_calls: bool,
    pub makes_jumps: bool,
    /// The function that holds each call which may be redirected, recursive calls left out.
    pub callers: Vec<Function<'ir>>,
    pub has_other_uses: bool,
    /// Each use is in data, or in a function that may name the body instead.
    pub users_may_change: bool,
}

impl<'ir> Shape<'ir> {
    pub fn of(function: Function<'ir>, rules: &Rules<'ir>) -> Self {
        let symbol = function.symbol();
        let mut shape = Shape {
            function,
            tokens: vec![
                Token::Type(symbol.value_type()),
                Token::Attributes(rules.keep(function.attributes(), Keep::Binding)),
                Token::Number(function.convention().into()),
                Token::Number(symbol.alignment().into()),
                Token::Number(symbol.has_equivalents().into()),
            ],
            constants: Vec::new(),
            slots: Vec::new(),
            recursive_calls: Vec::new(),
            bytes: 0,
            makes_calls: false,
            makes_jumps: false,
            callers: Vec::new(),
            has_other_uses: false,
            users_may_change: true,
        };
        shape.tokens.extend(function.personality().map(Token::Constant));

        let code = || function.instructions().filter(|&instruction| !is_hint(instruction));
        let labels = function.blocks().map(|block| block.label());
        let locals = function.parameters().chain(labels).chain(code().map(|it| *it));
        let positions: FxHashMap<Value, u32> = locals.zip(0..).collect();
        let delicate = lowering::delicate(function, &rules.target);
        code().for_each(|it| shape.add(it, delicate.contains(&it), &positions, rules));

        for user in symbol.live_users() {
            match rules.redirectable(user, function).map(Instruction::function) {
                Some(caller) if caller == function => {}
                Some(caller) => shape.callers.push(caller),
                None => shape.has_other_uses = true,
            }
            shape.users_may_change &= may_change(user, symbol);
        }
        shape
    }

    fn add(
        &mut self,
        instruction: Instruction<'ir>,
        is_delicate: bool,
        positions: &FxHashMap<Value<'ir>, u32>,
        rules: &Rules<'ir>,
    ) {
        // Anything else, such as metadata, is equal only to itself.
        let local =
            |value| positions.get(&value).map_or(Token::Constant(value), |&at| Token::Local(at));
        push_operation(&mut self.tokens, instruction, rules, local);
        self.tokens.push(Token::Number(instruction.is_marked_tail().into()));
        let recurses = rules.redirectable(*instruction, self.function).is_some();
        for (index, operand) in instruction.operands().enumerate() {
            let token = if !operand.is_constant() {
                local(operand)
            } else if recurses && operand == *self.function {
                self.recursive_calls.push(instruction);
                Token::Itself
            } else if !is_delicate && rules.may_vary(instruction, index, operand) {
                self.constants.push(operand);
                self.slots.push((instruction, index));
                Token::Slot(operand.type_of())
            } else {
                Token::Constant(operand)
            };
            self.tokens.push(token);
        }
        let jumps = may_be_jump(instruction);
        self.bytes += rules.target.instruction_bytes(instruction);
        self.makes_jumps |= jumps;
        self.makes_calls |= instruction.is_call() && instruction.intrinsic().is_none() && !jumps;
    }
}

fn may_change(user: Value, used: Symbol) -> bool {
    match (user.as_instruction(), user.as_symbol()) {
        (Some(instruction), _) => may_name_body(instruction.function(), used),
        (_, Some(symbol)) => symbol.is_variable(),
        _ => user.is_constant_list() && user.users().all(|outer| may_change(outer, used)),
    }
}
