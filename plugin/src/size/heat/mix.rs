//! Counts the kinds of instruction in a block, a loop or a function.

use super::words::Words;
use crate::analysis::bytes;
use auspex_llvm::{Attribute, Block, Function, Instruction, Opcode, Value};
use auspex_policy::heat::ONE;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
pub enum Kind {
    Any,
    Load,
    Store,
    NarrowAccess,
    Indexing,
    BitOperation,
    Product,
    FloatOperation,
    Phi,
    Call,
    ExternalCall,
    IndirectCall,
    String,
    ErrorCall,
    SetupCall,
}

#[derive(Clone, Copy, Default)]
pub struct Mix {
    counts: [i32; Kind::SetupCall as usize + 1],
    /// The targets of the largest switch or computed jump.
    pub cases: i32,
}

/// Reads each name once.
#[derive(Default)]
pub struct Names<'ir>(FxHashMap<Function<'ir>, Words>);

impl<'ir> Names<'ir> {
    pub fn of(&mut self, function: Function<'ir>) -> Words {
        *self.0.entry(function).or_insert_with(|| Words::of(function))
    }
}

impl Mix {
    pub fn of<'ir>(block: Block<'ir>, names: &mut Names<'ir>) -> Mix {
        let mut mix = Mix::default();
        block.instructions().filter(|&it| !bytes::is_marker(it)).for_each(|it| mix.add(it, names));
        if matches!(block.terminator().opcode(), Opcode::LLVMSwitch | Opcode::LLVMIndirectBr) {
            mix.cases = block.successors().len() as i32;
        }
        mix
    }

    pub fn count(&self, kind: Kind) -> i32 {
        self.counts[kind as usize]
    }

    pub fn share(&self, kind: Kind) -> i32 {
        (i64::from(ONE) * i64::from(self.count(kind)) / i64::from(self.count(Kind::Any).max(1)))
            as i32
    }

    pub fn plus(mut self, other: &Mix) -> Mix {
        self.counts.iter_mut().zip(other.counts).for_each(|(count, more)| *count += more);
        Mix { cases: self.cases.max(other.cases), ..self }
    }

    fn note(&mut self, kind: Kind, is_one: bool) {
        self.counts[kind as usize] += i32::from(is_one);
    }

    fn add<'ir>(&mut self, instruction: Instruction<'ir>, names: &mut Names<'ir>) {
        use Opcode::*;
        self.note(Kind::Any, true);
        self.note(Kind::FloatOperation, instruction.is_float_or_vector());
        self.note(Kind::NarrowAccess, instruction.access().is_some_and(|(_, bytes)| bytes <= 2));
        match instruction.opcode() {
            LLVMLoad => self.note(Kind::Load, true),
            LLVMStore => self.note(Kind::Store, true),
            LLVMPHI => self.note(Kind::Phi, true),
            LLVMMul | LLVMFMul => self.note(Kind::Product, true),
            LLVMShl | LLVMLShr | LLVMAShr | LLVMAnd | LLVMOr | LLVMXor => {
                self.note(Kind::BitOperation, instruction.integer_bits() > 1)
            }
            LLVMGetElementPtr => {
                self.note(Kind::Indexing, !instruction.operands().skip(1).all(Value::is_constant))
            }
            _ if bytes::is_real_call(instruction) => self.add_call(instruction, names),
            _ => self.note(
                Kind::BitOperation,
                matches!(
                    instruction.intrinsic_stem(),
                    Some(b"fshl" | b"fshr" | b"ctlz" | b"cttz" | b"ctpop" | b"bswap")
                ),
            ),
        }
    }

    fn add_call<'ir>(&mut self, call: Instruction<'ir>, names: &mut Names<'ir>) {
        self.note(Kind::Call, true);
        self.note(Kind::String, call.arguments().any(|it| it.as_c_string().is_some()));
        let Some(callee) = call.callee() else { return self.note(Kind::IndirectCall, true) };
        let words = names.of(callee);
        let is_rare = callee.has(Attribute::Cold) || callee.has(Attribute::NoReturn);
        self.note(Kind::ExternalCall, !callee.is_defined());
        self.note(Kind::ErrorCall, words.reports || is_rare);
        self.note(Kind::SetupCall, words.sets_up);
    }
}
