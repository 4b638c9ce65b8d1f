//! What may be shared at all, whatever a model says.

use super::known::*;
use super::placement::Placement;
use super::target::Target;
use super::{lowering, stack};
use crate::analysis::functions::{is_listed_as_used, is_near_frame_limit, may_be_discarded};
use crate::session::exclusion::is_open_for_size;
use auspex_llvm::{
    Attributes, Block, Function, Instruction, Keep, Linkage, Module, Opcode, Symbol, Value,
};
use auspex_policy::target::Architecture;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::{OnceCell, RefCell};

#[derive(Clone, Copy)]
struct Traits {
    forbidden: bool,
    unknown: bool,
    copies_argument: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mobility {
    /// It can go into another function on its own.
    Portable,
    /// It can go only with the rest of its function.
    Resident,
    /// Its function must be left alone.
    Pinned,
}

pub struct Rules<'ir> {
    pub module: Module<'ir>,
    pub target: Target,
    pub placement: Placement,
    /// Empty except on bare metal.
    recursive: FxHashSet<Vec<u8>>,
    assembly_words: OnceCell<FxHashSet<Vec<u8>>>,
    traits: RefCell<FxHashMap<Attributes<'ir>, Traits>>,
    kept: RefCell<FxHashMap<(Attributes<'ir>, Keep), Attributes<'ir>>>,
    intrinsics: RefCell<FxHashMap<&'ir [u8], Mobility>>,
}

/// An instruction that only states a fact, which may be false of code that looks the same.
pub fn is_hint(instruction: Instruction) -> bool {
    instruction
        .intrinsic()
        .is_some_and(|name| name == b"assume" || name == b"experimental.noalias.scope.decl")
}

/// Whether `call` may be compiled to a jump. Programs rely on that to loop without using stack.
pub fn may_be_jump(call: Instruction) -> bool {
    let is_free = |instruction: &Instruction| {
        use Opcode::*;
        matches!(
            instruction.opcode(),
            LLVMPHI | LLVMBitCast | LLVMTrunc | LLVMPtrToInt | LLVMIntToPtr | LLVMGetElementPtr
        ) || matches!(instruction.opcode(), LLVMExtractValue | LLVMInsertValue)
            || is_hint(*instruction)
            || instruction.intrinsic().is_some_and(|name| name.starts_with(b"lifetime."))
    };
    if !call.is_marked_tail() {
        return false;
    }
    let mut next = call.following().find(|next| !is_free(next));
    // Code generation copies a return into the blocks that jump to it, through several of them.
    for _ in 0..4 {
        match next {
            Some(jump) if jump.opcode() == Opcode::LLVMBr && jump.condition().is_none() => {
                next =
                    jump.block().successors().flat_map(Block::instructions).find(|it| !is_free(it));
            }
            _ => return next.is_some_and(|exit| exit.opcode() == Opcode::LLVMRet),
        }
    }
    true
}

/// Whether a constant is, or is made from, a symbol that passes `test`.
pub fn mentions(constant: Value, test: fn(Symbol) -> bool) -> bool {
    match constant.as_symbol() {
        Some(symbol) => test(symbol),
        None => constant.operands().any(|part| mentions(part, test)),
    }
}

impl<'ir> Rules<'ir> {
    pub fn new(module: Module<'ir>, target: Target, placement: Placement) -> Self {
        let (assembly_words, traits, kept, intrinsics) = Default::default();
        let recursive = target.is_bare.then(|| stack::recursive_functions(module));
        let recursive = recursive.unwrap_or_default();
        Rules { module, target, placement, recursive, assembly_words, traits, kept, intrinsics }
    }

    /// Whether a few more bytes of stack in this function could add up to many.
    pub fn multiplies_stack(&self, function: Function) -> bool {
        self.recursive.contains(function.name())
    }

    /// Assembly may call it, read it or make it weak, which IR does not show.
    pub fn is_named_in_assembly(&self, symbol: Symbol) -> bool {
        let words = self.assembly_words.get_or_init(|| {
            let calls = self.module.definitions().flat_map(Function::instructions);
            let texts = calls.filter_map(|call| Some(call.called()?.as_asm()?.0));
            let ends_word = |byte: &u8| !byte.is_ascii_alphanumeric() && *byte != b'_';
            let texts = texts.chain([self.module.assembly_text()]);
            texts.flat_map(|text| text.split(ends_word)).map(<[u8]>::to_vec).collect()
        });
        words.contains(symbol.name())
    }

    fn traits(&self, attributes: Attributes<'ir>) -> Traits {
        *self.traits.borrow_mut().entry(attributes).or_insert_with(|| {
            let names = attributes.names();
            let is_known =
                |name: &str| STRING_ATTRIBUTE_PREFIXES.iter().any(|known| name.starts_with(known));
            let is_forbidden = |name: &str| {
                FORBIDDEN_ATTRIBUTES.contains(&name) || name.starts_with(SANITIZER_PREFIX)
            };
            Traits {
                forbidden: names.iter().any(|(name, _)| is_forbidden(name)),
                unknown: names.iter().any(|(name, is_string)| *is_string && !is_known(name)),
                copies_argument: names.iter().any(|(name, _)| name == "byval" || name == "byref"),
            }
        })
    }

    fn is_ordinary(&self, attributes: Attributes<'ir>) -> bool {
        let traits = self.traits(attributes);
        !traits.forbidden && !traits.unknown
    }

    pub fn is_forbidden(&self, function: Function<'ir>) -> bool {
        self.traits(function.attributes()).forbidden
    }

    pub fn keep(&self, attributes: Attributes<'ir>, keep: Keep) -> Attributes<'ir> {
        let mut kept = self.kept.borrow_mut();
        *kept.entry((attributes, keep)).or_insert_with(|| attributes.keep(keep, self.module))
    }

    /// The attributes that a call has in shared code.
    pub fn shared_attributes(&self, call: Instruction<'ir>) -> Option<Attributes<'ir>> {
        let attributes = call.call_attributes()?;
        let copies_memory = call.intrinsic().is_some_and(|name| name.starts_with(b"mem"));
        Some(self.keep(
            attributes,
            if copies_memory { Keep::BindingAndAlignment } else { Keep::Binding },
        ))
    }

    /// Whether a function may change, as far as can be told without reading its instructions.
    pub fn may_change(&self, function: Function<'ir>) -> bool {
        is_open_for_size(function)
            && function.linkage() != Linkage::AvailableExternally
            && !function.name().is_empty()
            && CONVENTIONS.contains(&function.convention())
            && self.is_ordinary(function.attributes())
            && !function.symbol().has_extras()
            && self.placement.lets_go(function)
            && !is_near_frame_limit(function)
            // Coverage tells its own hooks by their names, and must not instrument their code.
            && !function.name().starts_with(b"__sanitizer_")
    }

    /// Whether a function's whole body may be replaced by a call.
    pub fn may_merge(&self, function: Function<'ir>) -> bool {
        let symbol = function.symbol();
        self.may_change(function)
            && !symbol.is_interposable()
            && !may_be_discarded(symbol)
            && !function.is_variadic()
            && !self.takes_copies(function)
            // Some targets add start-up code to the function of this name.
            && function.name() != b"main"
            && !is_listed_as_used(function)
            && !function.has_attribute_named("wasm-export-name")
            && !self.is_named_in_assembly(symbol)
            && function.instructions().all(|it| self.mobility(it) != Mobility::Pinned)
    }

    /// Whether some parameter points into the frame of the call.
    pub fn takes_copies(&self, function: Function<'ir>) -> bool {
        self.traits(function.attributes()).copies_argument
    }

    pub fn mobility(&self, instruction: Instruction<'ir>) -> Mobility {
        use Opcode::*;
        let by_opcode = match instruction.opcode() {
            LLVMCall if is_hint(instruction) => return Mobility::Resident,
            LLVMCall | LLVMInvoke => self.call_mobility(instruction),
            LLVMRet | LLVMBr | LLVMSwitch | LLVMUnreachable | LLVMResume | LLVMLandingPad
            | LLVMPHI | LLVMAlloca | LLVMVAArg => Mobility::Resident,
            LLVMFNeg | LLVMAdd | LLVMFAdd | LLVMSub | LLVMFSub | LLVMMul | LLVMFMul | LLVMUDiv
            | LLVMSDiv | LLVMFDiv | LLVMURem | LLVMSRem | LLVMFRem | LLVMShl | LLVMLShr
            | LLVMAShr | LLVMAnd | LLVMOr | LLVMXor | LLVMLoad | LLVMStore | LLVMGetElementPtr
            | LLVMTrunc | LLVMZExt | LLVMSExt | LLVMFPToUI | LLVMFPToSI | LLVMUIToFP
            | LLVMSIToFP | LLVMFPTrunc | LLVMFPExt | LLVMPtrToInt | LLVMIntToPtr | LLVMBitCast
            | LLVMICmp | LLVMFCmp | LLVMSelect | LLVMExtractElement | LLVMInsertElement
            | LLVMShuffleVector | LLVMExtractValue | LLVMInsertValue | LLVMFreeze | LLVMFence
            | LLVMAtomicCmpXchg | LLVMAtomicRMW => Mobility::Portable,
            _ => Mobility::Pinned,
        };
        let reaches_into_comdat = instruction
            .operands()
            .any(|operand| operand.is_constant() && mentions(operand, may_be_discarded));
        if reaches_into_comdat || instruction.has_extras() { Mobility::Pinned } else { by_opcode }
    }

    fn call_mobility(&self, call: Instruction<'ir>) -> Mobility {
        let (Some(called), Some(attributes)) = (call.called(), call.call_attributes()) else {
            return Mobility::Pinned;
        };
        let callee_objects = called.as_function().is_some_and(|callee| self.is_forbidden(callee));
        if callee_objects || called.as_asm().is_some() || !self.is_ordinary(attributes) {
            return Mobility::Pinned;
        }
        if let Some(name) = call.intrinsic() {
            let mut intrinsics = self.intrinsics.borrow_mut();
            return *intrinsics.entry(name).or_insert_with(|| intrinsic_mobility(name));
        }
        let stays = call.opcode() == Opcode::LLVMInvoke
            || self.traits(attributes).copies_argument
            || may_be_jump(call)
            || (self.multiplies_stack(call.function())
                && call.callee().is_some_and(|callee| self.multiplies_stack(callee)));
        if stays { Mobility::Resident } else { Mobility::Portable }
    }

    /// Whether the constant that is operand `index` of `user` may be a parameter instead.
    pub fn may_vary(&self, user: Instruction<'ir>, index: usize, constant: Value<'ir>) -> bool {
        use Opcode::*;
        let is_native = || constant.integer_bits() <= 8 * self.target.pointer_bytes;
        let multiplies = self.target.architecture != Architecture::RiscV;
        let position_allows = match user.opcode() {
            LLVMCall | LLVMInvoke if user.intrinsic().is_some() => false,
            LLVMCall | LLVMInvoke if index >= user.arguments().len() => self.may_go_indirect(user),
            LLVMCall | LLVMInvoke => {
                !constant.is_integer() || !user.callee().is_some_and(lowering::reads_arguments)
            }
            // Stock stores its bits as an integer, perhaps before the FPU is switched on.
            LLVMStore => !constant.is_float_or_vector(),
            // Not `select`: one between constants is arithmetic, and any other may be a branch.
            LLVMLoad | LLVMRet | LLVMPHI => true,
            LLVMAdd | LLVMSub | LLVMAnd | LLVMOr | LLVMXor => true,
            LLVMICmp => user.users().all(|it| it.as_opcode(LLVMSelect).is_none()),
            // Division, or a wide shift, by a variable may need a library routine.
            LLVMShl | LLVMLShr | LLVMAShr => is_native(),
            LLVMMul => is_native() && multiplies,
            // An index is multiplied by its stride, and later ones may select fields.
            LLVMGetElementPtr => {
                let shifts = || user.operands().len() == 2 && user.index_stride().is_power_of_two();
                index == 0 || (index == 1 && (multiplies || shifts()))
            }
            _ => false,
        };
        position_allows
            && self.is_plain_constant(constant)
            && self.target.can_pass(constant, user.function())
    }

    fn is_plain_constant(&self, constant: Value<'ir>) -> bool {
        if let Some(symbol) = constant.as_symbol() {
            return !symbol.is_thread_local();
        }
        constant.is_integer()
            || constant.is_float_constant()
            || constant.is_zero()
            || constant.as_absolute_address().is_some()
            || self.module.offset(constant).is_some_and(|offset| {
                offset.terms.is_empty() && self.is_plain_constant(offset.base)
            })
    }

    fn may_go_indirect(&self, call: Instruction<'ir>) -> bool {
        let (Some(callee), Some(attributes)) = (call.callee(), call.call_attributes()) else {
            return false;
        };
        // The linker mends a direct call to a missing weak function, or to Thumb code whose symbol
        // has no type. It cannot mend a pointer.
        let is_sure = callee.is_defined()
            && callee.linkage() != Linkage::AvailableExternally
            && !callee.symbol().is_interposable()
            && !self.is_named_in_assembly(callee.symbol());
        let has_spare_register =
            matches!(self.target.architecture, Architecture::X86_64 | Architecture::AArch64);
        is_sure
            && self.target.may_call_indirectly(call.function())
            && (has_spare_register || !may_be_jump(call))
            && call.calls_as_declared(callee)
            && self.is_ordinary(callee.attributes())
            && !callee.symbol().has_extras()
            && self.keep(callee.attributes(), Keep::OnlyValues)
                == self.keep(attributes, Keep::OnlyValues)
    }

    /// `user` as a call to `callee` that may be sent elsewhere.
    pub fn redirectable(
        &self,
        user: Value<'ir>,
        callee: Function<'ir>,
    ) -> Option<Instruction<'ir>> {
        let call = user.as_instruction().filter(|call| call.calls_as_declared(callee))?;
        let attributes = call.call_attributes()?;
        let (symbol, caller) = (callee.symbol(), call.function());
        let features = |function: Function<'ir>| function.string_attribute("target-features");
        // The caller may have to make addresses and floats that only the callee used to.
        let is_free = (symbol.is_dso_local() || symbol.has_equivalents())
            && may_name_body(caller, symbol)
            && self.is_ordinary(caller.attributes())
            && caller.section().is_empty()
            && features(caller) == features(callee)
            && !call.has_extras()
            && self.is_ordinary(attributes)
            && self.keep(callee.attributes(), Keep::OnlyValues)
                == self.keep(attributes, Keep::OnlyValues)
            && call.arguments().all(|argument| argument != *callee);
        is_free.then_some(call)
    }
}

/// Whether `user` may be changed to name the body of `member`. That of an inline function may come
/// from another object, so only other inline functions may.
pub fn may_name_body(user: Function, member: Symbol) -> bool {
    is_open_for_size(user) && (user.symbol().has_equivalents() || !member.has_equivalents())
}

fn intrinsic_mobility(name: &[u8]) -> Mobility {
    let family = name.split(|&byte| byte == b'.').next().unwrap_or_default();
    if PORTABLE_INTRINSICS.split(' ').any(|known| known.as_bytes() == family) {
        Mobility::Portable
    } else if RESIDENT_INTRINSICS.iter().any(|known| name.starts_with(known.as_bytes())) {
        Mobility::Resident
    } else {
        Mobility::Pinned
    }
}
