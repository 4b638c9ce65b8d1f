//! What the back end may make of one instruction: a call to a runtime helper such as `__mulsi3`,
//! or a branch. Both answers err towards yes, and so does a processor that is not known here.
//!
//!     let processor = Processor::of(function);
//!     processor.helper(instruction).is_some() || processor.may_branch(instruction)

use super::functions::triple;
use auspex_llvm::{Function, Instruction, Opcode, Value};
use auspex_policy::target::{Architecture, Arm};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Family {
    Multiply,
    Divide,
    WideShift,
    Float,
    Atomic,
    BitCount,
    /// `memcpy`, `memmove` and `memset`.
    Memory,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Helper {
    pub family: Family,
    /// The width of the widest operand or of the result.
    pub bits: u32,
    /// The factor, divisor or length is a constant, so the back end may do without the helper.
    pub by_constant: bool,
}

/// Each width is the most bits that the processor handles without a helper.
#[derive(Clone, Copy, Default)]
pub struct Processor {
    word: u32,
    multiply: u32,
    divide: u32,
    shift: u32,
    float: u32,
    atomic: u32,
    counts_bits: bool,
    /// It can choose between two integers without a branch.
    selects: bool,
    /// It can put the result of comparing two words into a register without a branch.
    compares: bool,
}

impl Processor {
    pub fn of(function: Function) -> Processor {
        let lists = |feature| function.lists_target_feature(feature);
        let word = 8 * function.module().pointer_bytes();
        let bits_if = |is_there: bool, bits| if is_there { bits } else { 0 };
        let is_soft =
            lists("+soft-float") || function.string_attribute("use-soft-float") == Some(b"true");
        let plain = Processor { word, shift: word, ..Processor::default() };
        let full = |word| Processor {
            word,
            multiply: 2 * word,
            divide: word,
            shift: word,
            float: bits_if(!is_soft, 64),
            atomic: word,
            counts_bits: true,
            selects: true,
            compares: true,
        };
        let Some(triple) = triple(function.module()) else { return plain };
        match triple.architecture {
            Architecture::X86_64 => full(64),
            Architecture::AArch64 => Processor {
                float: bits_if(!lists("-fp-armv8"), 64),
                atomic: bits_if(!lists("+outline-atomics") || lists("+lse"), 64),
                ..full(64)
            },
            Architecture::Wasm => Processor { multiply: 64, ..full(64) },
            Architecture::RiscV => Processor {
                multiply: bits_if(lists("+m") || lists("+zmmul"), 2 * word),
                divide: bits_if(lists("+m"), word),
                float: if lists("+d") { 64 } else { bits_if(lists("+f"), 32) },
                atomic: bits_if(lists("+a"), word),
                counts_bits: lists("+zbb"),
                selects: lists("+zicond"),
                compares: true,
                ..plain
            },
            Architecture::Arm => {
                let is_narrow = triple.is_thumb1();
                let divides = lists("+hwdiv") || triple.arm == Some(Arm::ThumbV7M);
                let float = if lists("+fp64") { 64 } else { bits_if(lists("+vfp2sp"), 32) };
                Processor {
                    multiply: if is_narrow { 32 } else { 64 },
                    divide: bits_if(divides, 32),
                    float: bits_if(!is_soft, float),
                    atomic: bits_if(!is_narrow, 32),
                    counts_bits: !is_narrow,
                    selects: !is_narrow,
                    ..plain
                }
            }
        }
    }

    pub fn multiplies_and_divides(&self) -> bool {
        self.multiply > 0 && self.divide > 0
    }

    pub fn helper(&self, instruction: Instruction) -> Option<Helper> {
        use {Family::*, Opcode::*};
        let operand = |index| instruction.operand(index);
        let is_shift = || operand(1).as_i64().is_some_and(|number| number.count_ones() == 1);
        let (family, native, by) = match instruction.opcode() {
            LLVMMul | LLVMUDiv | LLVMURem if is_shift() => return None,
            LLVMMul => (Multiply, self.multiply, Some(operand(1))),
            LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem => (Divide, self.divide, Some(operand(1))),
            LLVMShl | LLVMLShr | LLVMAShr if !operand(1).is_constant() => {
                (WideShift, self.shift, None)
            }
            LLVMGetElementPtr if self.multiply == 0 && scales_oddly(instruction) => {
                return Some(Helper { family: Multiply, bits: self.word, by_constant: true });
            }
            LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv | LLVMFCmp => (Float, self.float, None),
            LLVMFPExt | LLVMFPTrunc if narrowest(instruction) < 32 => (Float, 0, None),
            LLVMFPExt | LLVMFPTrunc => (Float, self.float, None),
            LLVMFPToSI | LLVMFPToUI if instruction.scalar_bits() > self.word => (Float, 0, None),
            LLVMSIToFP | LLVMUIToFP if operand(0).scalar_bits() > self.word => (Float, 0, None),
            LLVMFPToSI | LLVMFPToUI | LLVMSIToFP | LLVMUIToFP => (Float, self.float, None),
            LLVMFRem => (Float, 0, None),
            LLVMAtomicRMW | LLVMAtomicCmpXchg => (Atomic, self.atomic, None),
            LLVMLoad | LLVMStore if instruction.is_atomic() => (Atomic, self.atomic, None),
            LLVMCall => self.intrinsic(instruction)?,
            _ => return None,
        };
        let bits = widest(instruction).max(1);
        let by_constant = by.is_some_and(Value::is_constant);
        (bits > native).then_some(Helper { family, bits, by_constant })
    }

    fn intrinsic<'ir>(&self, call: Instruction<'ir>) -> Option<(Family, u32, Option<Value<'ir>>)> {
        use Family::*;
        let is_inline = call.intrinsic()?.windows(7).any(|part| part == b".inline");
        Some(match call.intrinsic_stem()? {
            b"memcpy" | b"memmove" | b"memset" if !is_inline => (Memory, 0, Some(call.operand(2))),
            b"umul" | b"smul" => (Multiply, self.multiply / 2, Some(call.operand(1))),
            b"fshl" | b"fshr" if !call.operand(2).is_constant() => (WideShift, self.shift, None),
            b"ctlz" | b"cttz" | b"ctpop" if !self.counts_bits => (BitCount, 0, None),
            b"fabs" | b"copysign" | b"is" => return None,
            b"fmuladd" | b"sqrt" => (Float, self.float, None),
            _ if call.is_float() || call.arguments().any(Value::is_float) => (Float, 0, None),
            _ => return None,
        })
    }

    /// Whether an instruction that is no terminator may become a branch on its operands.
    pub fn may_branch(&self, instruction: Instruction) -> bool {
        use Opcode::*;
        let is_wide = || widest(instruction) > self.word;
        let chooses = || !self.selects || instruction.is_float_or_vector();
        match instruction.opcode() {
            LLVMSelect => chooses(),
            LLVMICmp if !self.selects => {
                let is_tested = |user: Value| user.as_opcode(LLVMBr).is_some();
                !instruction.users().all(is_tested) && (is_wide() || !self.compares)
            }
            LLVMShl | LLVMLShr | LLVMAShr => {
                !self.selects && is_wide() && !instruction.operand(1).is_constant()
            }
            LLVMCall => match instruction.intrinsic_stem().unwrap_or_default() {
                b"umin" | b"umax" | b"smin" | b"smax" | b"abs" | b"ucmp" | b"scmp" | b"uadd"
                | b"usub" | b"sadd" | b"ssub" | b"umul" | b"smul" | b"ushl" | b"sshl" | b"ctlz"
                | b"cttz" => chooses(),
                b"fshl" | b"fshr" => !self.selects && is_wide(),
                _ => false,
            },
            _ => false,
        }
    }
}

fn widths(instruction: Instruction) -> impl Iterator<Item = u32> {
    instruction.operands().chain([*instruction]).map(Value::scalar_bits).filter(|&bits| bits > 0)
}

fn widest(instruction: Instruction) -> u32 {
    widths(instruction).max().unwrap_or(0)
}

fn narrowest(instruction: Instruction) -> u32 {
    widths(instruction).min().unwrap_or(0)
}

/// An address with an index whose stride is no power of two.
fn scales_oddly(address: Instruction) -> bool {
    let offset = address.function().module().offset(*address);
    offset.is_none_or(|offset| offset.terms.iter().any(|(_, stride)| stride.count_ones() != 1))
}
