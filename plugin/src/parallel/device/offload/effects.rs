//! What a region reads and writes, by the entries of its maps. It refuses all that would tell the
//! originals from their copies.

use super::super::quoted_name;
use super::launch::Launch;
use super::maps::{Entry, WORD, flag};
use super::outline::{ANY, SHARED_BY_TEAMS, SHARED_BY_THREADS, VARIANT};
use super::place::Place;
use super::{Legal, require};
use crate::analysis::flow::{Flow, closure};
use auspex_llvm::{Function, Instruction, Module, Opcode, Value};
use std::collections::BTreeMap;

/// They touch nothing but `errno`. Each has a `float` version that ends in `f`.
const LIBM: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp \
    exp10 exp2 expm1 fabs fdim floor fma fmax fmin fmod hypot ldexp log log10 log1p log2 nearbyint \
    pow remainder rint round sin sinh sqrt tan tanh tgamma trunc";
const HINTS: [&[u8]; 5] = [b"lifetime", b"assume", b"experimental", b"stacksave", b"stackrestore"];
const ADDRESS_SHOWS: &str = "it uses an address as data";
const NOT_FOLLOWED: &str = "it uses a pointer that cannot be followed to a map";

#[derive(Clone, Copy)]
pub struct Use {
    pub is_written: bool,
    /// The bytes of its smallest access.
    pub grain: u64,
}

/// By each entry's place among the maps.
pub type Uses = BTreeMap<usize, Use>;

pub struct Touch<'ir> {
    pub address: Value<'ir>,
    /// `None` for a copy or a fill of any length.
    bytes: Option<u64>,
    pub is_write: bool,
}

pub fn touches(instruction: Instruction) -> Vec<Touch> {
    if let Some((address, bytes)) = instruction.access() {
        let is_write = instruction.opcode() != Opcode::LLVMLoad;
        return vec![Touch { address, bytes: Some(bytes), is_write }];
    }
    let block =
        |index, is_write| Touch { address: instruction.operand(index), bytes: None, is_write };
    match instruction.intrinsic_stem() {
        Some(b"memcpy" | b"memmove") => vec![block(0, true), block(1, false)],
        Some(b"memset") => vec![block(0, true)],
        _ => Vec::new(),
    }
}

/// All that a pointer may be an offset of.
pub fn roots<'ir>(module: Module<'ir>, pointer: Value<'ir>) -> Vec<Value<'ir>> {
    let sources = |pointer: Value<'ir>| match pointer.as_instruction().map(Instruction::opcode) {
        Some(Opcode::LLVMPHI) => pointer.operands().collect(),
        Some(Opcode::LLVMSelect) => pointer.operands().skip(1).collect(),
        _ => Vec::from_iter(module.offset(pointer).map(|offset| offset.base)),
    };
    let all = closure([pointer], sources).into_iter();
    all.filter(|&it| sources(it).is_empty() && !it.is_undefined()).collect()
}

struct Reader<'a, 'ir, 'copy> {
    outline: Function<'copy>,
    host: Module<'ir>,
    entries: &'a [Entry<'ir>],
    parameters: Vec<(usize, Value<'ir>)>,
}

pub fn of(outline: Function, launch: &Launch) -> Legal<Uses> {
    let (entries, parameters) =
        launch.maps.as_ref().zip(launch.parameters()).ok_or(NOT_FOLLOWED)?;
    let reader = Reader { outline, host: launch.module(), entries, parameters };
    let mut uses = Uses::new();
    for instruction in Flow::of(outline).instructions() {
        reader.check_operation(instruction)?;
        for touch in touches(instruction) {
            for root in roots(outline.module(), touch.address) {
                let Some(entry) = reader.check_touch(instruction, &touch, root)? else { continue };
                let grain = touch.bytes.unwrap_or(1).max(1);
                let known = uses.entry(entry).or_insert(Use { is_written: false, grain });
                *known = Use {
                    is_written: known.is_written | touch.is_write,
                    grain: known.grain.min(grain),
                };
            }
        }
    }
    Ok(uses)
}

fn check_call(call: Instruction) -> Legal<()> {
    let callee = call.callee().ok_or("it has assembly, or a call through a pointer")?;
    let name = callee.display_name();
    require(name != VARIANT, "it calls a `declare variant`, such as omp_is_initial_device")?;
    require(
        !name.starts_with("__kmpc_push_num_teams"),
        "its `num_teams` or `thread_limit` is meant for that",
    )?;
    let takes_numbers = !call.arguments().any(Value::is_pointer) && !call.is_pointer();
    let is_libm = LIBM.split(' ').any(|it| name == it || name.strip_suffix('f') == Some(it));
    let is_harmless = match call.intrinsic_stem() {
        Some(stem) if HINTS.contains(&stem) || !touches(call).is_empty() => true,
        Some(_) => takes_numbers && !call.touches_memory() && !call.has_side_effects(),
        None => {
            takes_numbers && is_libm || [ANY, SHARED_BY_TEAMS, SHARED_BY_THREADS].contains(&&*name)
        }
    };
    require(is_harmless, &format!("it calls {}", quoted_name(&name)))
}

impl<'ir, 'copy> Reader<'_, 'ir, 'copy> {
    fn check_operation(&self, instruction: Instruction<'copy>) -> Legal<()> {
        use Opcode::*;
        let is_volatile = instruction.is_atomic_or_volatile() && !instruction.is_atomic();
        require(!is_volatile, "it has a volatile access")?;
        require(instruction.opcode() != LLVMAtomicCmpXchg, super::sharing::ORDER_SHOWS)?;
        let root = |pointer| match roots(self.outline.module(), pointer)[..] {
            [only] => Some(only),
            _ => None,
        };
        let share_root = |left, right| root(left).is_some() && root(left) == root(right);
        let is_blind = match instruction.opcode() {
            _ if instruction.is_call() => return check_call(instruction),
            _ if !instruction.operands().any(Value::is_pointer) => {
                !instruction.operands().any(Value::is_global_address)
            }
            LLVMGetElementPtr | LLVMPHI | LLVMSelect | LLVMLoad => true,
            LLVMStore => !instruction.operand(0).is_pointer() || instruction.operand(0).is_zero(),
            LLVMAtomicRMW => !instruction.operand(1).is_pointer(),
            // The guard sees to it that a section is not empty.
            LLVMICmp if instruction.operand(1).is_zero() => root(instruction.operand(0))
                .is_some_and(|it| it.is_alloca() || self.section(it).is_ok()),
            LLVMICmp => share_root(instruction.operand(0), instruction.operand(1)),
            LLVMPtrToInt => instruction.users().all(|user| {
                let pointer = |index| Some(user.operand(index).as_opcode(LLVMPtrToInt)?.operand(0));
                let sides = user.as_opcode(LLVMSub).and_then(|_| pointer(0).zip(pointer(1)));
                sides.is_some_and(|(left, right)| share_root(left, right))
            }),
            _ => false,
        };
        require(is_blind, ADDRESS_SHOWS)
    }

    /// The entry that it touches, if that is not private or constant memory.
    fn check_touch(
        &self,
        by: Instruction<'copy>,
        touch: &Touch<'copy>,
        root: Value<'copy>,
    ) -> Legal<Option<usize>> {
        if let Some(variable) = root.as_symbol() {
            let is_constant =
                variable.is_variable() && !root.is_mutable_global() && root.operands().len() == 1;
            let name = String::from_utf8_lossy(variable.name());
            let reason = format!("that has its own copy of {}", quoted_name(&name));
            return require(is_constant && !variable.is_interposable(), &reason).map(|()| None);
        }
        if root.is_alloca() {
            return Ok(None);
        }
        let (index, start) = self.section(root)?;
        let members = Vec::from_iter(self.entries.iter().filter(|it| it.parent() == Some(index)));
        let parts = if members.is_empty() { vec![&self.entries[index]] } else { members };
        let comes_back = parts.iter().all(|it| it.has(flag::FROM) && !it.has(flag::PRIVATE));
        require(comes_back || !touch.is_write, "it writes data that is not copied back")?;

        // On the device an attached pointer has another value.
        let own = Place::of(self.outline.module(), touch.address);
        let is_direct = own.offsets.len() == Place::of(self.outline.module(), root).offsets.len()
            && own.root == Place::of(self.outline.module(), root).root;
        let at = own
            .offset()
            .filter(|_| is_direct)
            .zip(start.offset())
            .map(|(a, b)| a.saturating_add(b));
        for (_, slot) in self.attachments().filter(|(_, slot)| slot.is_beside(&start)) {
            let ((at, slot), bytes) =
                at.zip(slot.offset()).zip(touch.bytes).ok_or(ADDRESS_SHOWS)?;
            let is_apart = at.saturating_add(bytes as i64) <= slot || slot + WORD <= at;
            require(is_apart || at == slot && by.is_pointer() && !touch.is_write, ADDRESS_SHOWS)?;
        }
        Ok(Some(index))
    }

    /// Each with the place of its pointer.
    fn attachments(&self) -> impl Iterator<Item = (&Entry<'ir>, Place<'ir>)> {
        let attachments = self.entries.iter().filter(|it| it.has(flag::ATTACH));
        attachments.map(|entry| (entry, Place::of(self.host, entry.base)))
    }

    /// The entry that a parameter or a loaded pointer leads to, and what the host calls that pointer.
    fn section(&self, root: Value<'copy>) -> Legal<(usize, Place<'ir>)> {
        let inner = Place::of(self.outline.module(), root);
        let parameter = self.outline.parameters().position(|it| it == inner.root);
        let is_fixed = inner.offsets.iter().all(Option::is_some);
        let given = parameter.filter(|_| is_fixed).and_then(|it| self.parameters.get(it));
        let &(own, argument) = given.ok_or(NOT_FOLLOWED)?;
        let place = Place { root: argument, offsets: inner.offsets.clone() }
            .from(&Place::of(self.host, argument));
        let index = match place.holder().filter(|_| inner.offsets.len() > 1) {
            None => own,
            Some(holder) => {
                let (attached, _) =
                    self.attachments().find(|(_, slot)| *slot == holder).ok_or(NOT_FOLLOWED)?;
                let is_its = |it: &Entry<'ir>| {
                    it.is_memory() && it.parent().is_none() && it.start == attached.start
                };
                self.entries.iter().position(is_its).ok_or(NOT_FOLLOWED)?
            }
        };
        let entry = &self.entries[index];
        require(
            entry.is_memory() && !entry.bytes.is_zero(),
            "it uses a pointer to data that it does not map",
        )?;
        Ok((index, place))
    }
}
