//! An integer or an address as a sum of multiples of values. Overflow is ignored, so this serves
//! for estimates and for finding reasons to refuse.

use auspex_llvm::{Module, Opcode, Value};

/// Deeper expressions are taken whole, which bounds the time spent on one.
const MAX_DEPTH: u32 = 8;

#[derive(Clone, Copy)]
pub struct Term<'ir> {
    pub value: Value<'ir>,
    pub times: i64,
    pub is_signed: bool,
}

#[derive(Clone, Default)]
pub struct Linear<'ir> {
    pub constant: i64,
    pub terms: Vec<Term<'ir>>,
}

impl<'ir> Linear<'ir> {
    pub fn of(module: Module<'ir>, value: Value<'ir>, is_signed: bool) -> Self {
        let mut sum = Linear::default();
        sum.add(module, Term { value, times: 1, is_signed }, 0);
        sum
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// `self + times * other`.
    pub fn plus(mut self, times: i64, other: &Linear<'ir>) -> Self {
        self.constant = self.constant.wrapping_add(times.wrapping_mul(other.constant));
        for &term in &other.terms {
            self.add_whole(Term { times: times.wrapping_mul(term.times), ..term });
        }
        self
    }

    fn add(&mut self, module: Module<'ir>, term: Term<'ir>, depth: u32) {
        use Opcode::*;
        let Term { value, times, is_signed } = term;
        if let Some(number) = value.as_i64() {
            self.constant = self.constant.wrapping_add(times.wrapping_mul(number));
            return;
        }
        let Some(instruction) = value.as_instruction().filter(|_| depth < MAX_DEPTH) else {
            return self.add_whole(term);
        };
        let mut add = |value, factor: i64, is_signed| {
            let part = Term { value, times: times.wrapping_mul(factor), is_signed };
            self.add(module, part, depth + 1);
        };
        let second = instruction.operands().nth(1).and_then(Value::as_i64);
        match (instruction.opcode(), second) {
            (opcode @ (LLVMAdd | LLVMSub), _) => {
                add(value.operand(0), 1, is_signed);
                add(value.operand(1), if opcode == LLVMAdd { 1 } else { -1 }, is_signed);
            }
            // This is how LLVM writes `-1 - x`.
            (LLVMXor, Some(-1)) => {
                add(value.operand(1), 1, true);
                add(value.operand(0), -1, is_signed);
            }
            (LLVMMul, Some(factor)) => add(value.operand(0), factor, is_signed),
            (LLVMShl, Some(shift @ 0..63)) => add(value.operand(0), 1 << shift, is_signed),
            (opcode @ (LLVMSExt | LLVMZExt), _) => add(value.operand(0), 1, opcode == LLVMSExt),
            (LLVMGetElementPtr, _) => {
                let Some(offset) = module.offset(value) else { return self.add_whole(term) };
                add(offset.base, 1, false);
                offset.terms.iter().for_each(|&(index, stride)| add(index, stride, true));
                self.constant = self.constant.wrapping_add(times.wrapping_mul(offset.fixed));
            }
            _ => self.add_whole(term),
        }
    }

    fn add_whole(&mut self, term: Term<'ir>) {
        match self.terms.iter_mut().find(|other| is_same(other.value, term.value, 0)) {
            Some(other) => other.times = other.times.wrapping_add(term.times),
            None => self.terms.push(term),
        }
        self.terms.retain(|term| term.times != 0);
    }
}

/// Two loads of one address count as one value: shared variables are read anew at each use.
fn is_same<'ir>(left: Value<'ir>, right: Value<'ir>, depth: u32) -> bool {
    use Opcode::*;
    let is_repeat = || {
        let (first, second) = (left.as_instruction()?, right.as_instruction()?);
        let is_plain = matches!(
            first.opcode(),
            LLVMLoad | LLVMSExt | LLVMZExt | LLVMTrunc | LLVMAdd | LLVMMul | LLVMGetElementPtr
        );
        let is_alike = is_plain
            && depth < MAX_DEPTH
            && first.opcode() == second.opcode()
            && left.type_of() == right.type_of()
            && left.operands().len() == right.operands().len();
        Some(
            is_alike
                && left.operands().zip(right.operands()).all(|(a, b)| is_same(a, b, depth + 1)),
        )
    };
    left == right || is_repeat() == Some(true)
}
