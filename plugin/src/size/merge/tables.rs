//! Stores constant tables of integers in the narrowest type that holds their values.
//!
//!     static const int t[] = {1, 7, 200};   =>   static const uint8_t t[] = {1, 7, 200};
//!     return t[i];                               return (int)t[i];
//!
//! No program can tell, if all of these hold:
//!
//! - The table is constant and private, has no section of its own, and no assembly names it.
//! - Its address goes nowhere but into plain loads of whole elements, through offsets that cannot wrap.
//! - Each reader is optimised for size, has no sanitizer, and needs no helper for the new stride.

use super::rules::Rules;
use crate::analysis::helpers::Processor;
use crate::session::bisect;
use crate::session::chooser::Chooser;
use crate::session::exclusion::is_open_for_size;
use anyhow::Result;
use auspex_llvm::{Instruction, Module, Offset, Symbol, Value};
use rustc_hash::FxHashMap;

/// Bounds the work on a table that is large but all zeros, and so small in the source.
const MAX_ELEMENTS: u64 = 1 << 20;

/// No ABI asks for more. A program that does may be fitting a secret index into a cache line.
const MAX_ALIGNMENT: u32 = 16;

/// Every use of a table whose address goes nowhere but into loads of whole elements.
struct Uses<'ir> {
    /// Each comes after the one that it is based on.
    offsets: Vec<(Value<'ir>, Offset<'ir>)>,
    loads: Vec<Instruction<'ir>>,
}

pub fn narrow(rules: &Rules, chooser: &mut Chooser) -> Result<bool> {
    let (module, target) = (rules.module, &rules.target);
    let mut changed = false;
    for table in module.variables().collect::<Vec<_>>() {
        let Some(uses) = Uses::of(table, rules) else { continue };
        let Some(values) = values(table, &uses, module) else { continue };
        let old_bytes = uses.loads[0].integer_bits() / 8;
        let (bytes, signed) = narrowest(&values, old_bytes);
        let saved = values.len() * (old_bytes - bytes) as usize;
        // An extending load may be longer, and may no longer fold into its user.
        let cost = uses.loads.len() * target.sizes.operation as usize;
        let reader = uses.loads.iter().map(|load| load.function()).min_by_key(|user| user.name());
        let reader = reader.expect("a table has loads");
        let name = String::from_utf8_lossy(table.name()).into_owned();
        let text = if saved > cost {
            format!("narrowed table '{name}' from {old_bytes} to {bytes} bytes an element")
        } else if table.alignment() > old_bytes {
            format!("aligned table '{name}' to {old_bytes} bytes")
        } else {
            continue;
        };
        if !chooser.admits(module, || bisect::table(reader, &name, &text))? {
            continue;
        }
        if saved > cost {
            uses.move_to(table, table.add_replacement_table(bytes, &values), bytes, signed, module);
        } else {
            table.set_alignment(old_bytes);
            uses.loads.iter().for_each(|load| load.limit_load_alignment(old_bytes));
        }
        chooser.remark(reader, &text);
        changed = true;
    }
    Ok(changed)
}

impl<'ir> Uses<'ir> {
    fn of(table: Symbol<'ir>, rules: &Rules<'ir>) -> Option<Self> {
        let module = rules.module;
        let is_private_constant = table.is_local()
            && !table.0.is_mutable_global()
            && !table.is_thread_local()
            && table.comdat_members() == 0
            && table.alignment() <= MAX_ALIGNMENT
            && !table.has_extras()
            && !rules.is_named_in_assembly(table);
        is_private_constant.then_some(())?;
        let mut uses = Uses { offsets: Vec::new(), loads: Vec::new() };
        let mut waiting: Vec<Value> = table.live_users().collect();
        while let Some(user) = waiting.pop() {
            let instruction = user.as_instruction();
            instruction.is_none_or(|it| may_change(it, rules)).then_some(())?;
            if let Some(load) = instruction.filter(|it| it.is_simple_load() && !it.has_extras()) {
                uses.loads.push(load);
            } else {
                // An index that wraps around with the old stride would not with the new one.
                let offset = module.offset(user).filter(|offset| {
                    offset.terms.is_empty() || (offset.in_bounds && instruction.is_some())
                })?;
                uses.offsets.push((user, offset));
                waiting.extend(user.users());
            }
        }
        let bits = uses.loads.first()?.integer_bits();
        let is_whole = |bytes: i64| bytes % i64::from(bits / 8) == 0;
        let reads_elements = matches!(bits, 8 | 16 | 32 | 64)
            && uses.loads.iter().all(|load| load.integer_bits() == bits)
            && uses.offsets.iter().all(|(_, offset)| {
                is_whole(offset.fixed)
                    && offset.terms.iter().all(|&(_, stride)| stride > 0 && is_whole(stride))
            });
        reads_elements.then_some(uses)
    }

    fn move_to(
        self,
        old: Symbol<'ir>,
        new: Symbol<'ir>,
        bytes: u32,
        signed: bool,
        module: Module<'ir>,
    ) {
        let ratio = i64::from(self.loads[0].integer_bits() / 8 / bytes);
        // Each old pointer as a new one plus bytes, which are added only where they are needed.
        let mut pointers = FxHashMap::from_iter([(old.0, (new.0, 0))]);
        for (pointer, offset) in &self.offsets {
            let (mut base, fixed): (_, i64) = pointers[&offset.base];
            for &(index, stride) in &offset.terms {
                let place = pointer.as_instruction().expect("constants have no variable index");
                base = place.insert_offset(base, index, (stride / ratio) as u64, false);
            }
            pointers.insert(*pointer, (base, fixed.wrapping_add(offset.fixed / ratio)));
        }
        for load in self.loads {
            let pointer = match pointers[&load.operand(0)] {
                (base, 0) => base,
                (base, fixed) => load.insert_offset(base, module.index(fixed), 1, false),
            };
            load.narrow_load(pointer, bytes, signed);
        }
        let pointers = self.offsets.iter().rev().map(|(pointer, _)| pointer);
        pointers.filter_map(|pointer| pointer.as_instruction()).for_each(Instruction::erase);
        old.erase_variable();
    }
}

/// With another stride, the back end might need a helper to multiply where it now does not.
fn may_change<'ir>(user: Instruction<'ir>, rules: &Rules<'ir>) -> bool {
    let function = user.function();
    is_open_for_size(function)
        && !rules.is_forbidden(function)
        && Processor::of(function).helper(user).is_none()
}

/// The elements, sign-extended. `None` if one is an address.
fn values<'ir>(table: Symbol<'ir>, uses: &Uses<'ir>, module: Module<'ir>) -> Option<Vec<i64>> {
    let element = uses.loads[0].type_of();
    let (size, stride) = (module.bytes_of(table.value_type()), module.bytes_of(element));
    (size % stride == 0 && (1..=MAX_ELEMENTS).contains(&(size / stride))).then_some(())?;
    let read = |index| {
        let value = table.initial(element, index * stride)?;
        if value.is_undefined() { Some(0) } else { value.as_i64() }
    };
    (0..size / stride).map(read).collect()
}

/// The fewest bytes that hold each value, and whether they must be sign-extended.
fn narrowest(values: &[i64], old_bytes: u32) -> (u32, bool) {
    let holds_all = |&(bytes, signed): &(u32, bool)| {
        let count = 1_i64 << (8 * bytes);
        let range = if signed { -count / 2..count / 2 } else { 0..count };
        bytes < old_bytes && values.iter().all(|value| range.contains(value))
    };
    let choices = [1, 2, 4].into_iter().flat_map(|bytes| [(bytes, false), (bytes, true)]);
    choices.into_iter().find(holds_all).unwrap_or((old_bytes, false))
}
