//! Names for addresses in the front end's IR, which computes each anew wherever it is needed.

use auspex_llvm::{Instruction, Module, Opcode, Value};

/// Pointers in a longer chain are taken as they are.
const MAX_STEPS: usize = 32;

/// From `root`, go on by each offset in turn, and load a pointer between each two.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Place<'ir> {
    pub root: Value<'ir>,
    /// At least one. `None` is no constant.
    pub offsets: Vec<Option<i64>>,
}

/// What a local variable holds, if it is assigned only once.
fn only_value(variable: Value) -> Option<Value> {
    variable.as_opcode(Opcode::LLVMAlloca)?;
    let stores = variable.users().filter_map(|user| user.as_opcode(Opcode::LLVMStore));
    let mut assignments = stores.filter(|store| store.operand(1) == variable);
    let first = assignments.next().filter(|_| assignments.next().is_none())?;
    Some(first.operand(0)).filter(|value| value.is_pointer())
}

impl<'ir> Place<'ir> {
    pub fn of(module: Module<'ir>, pointer: Value<'ir>) -> Self {
        let (mut root, mut offsets) = (pointer, vec![Some(0i64)]);
        for _ in 0..MAX_STEPS {
            let load = root.as_instruction().filter(|it| it.is_simple_load());
            if let Some(offset) = module.offset(root) {
                let fixed = offsets[0].filter(|_| offset.terms.is_empty());
                (root, offsets[0]) =
                    (offset.base, fixed.and_then(|it| it.checked_add(offset.fixed)));
            } else if let Some(address) = load.map(|load| load.operand(0)) {
                root = only_value(address).unwrap_or_else(|| {
                    offsets.insert(0, Some(0));
                    address
                });
            } else {
                break;
            }
        }
        Place { root, offsets }
    }

    /// The last one.
    pub fn offset(&self) -> Option<i64> {
        self.offsets[self.offsets.len() - 1]
    }

    /// Whether both are offsets of one pointer.
    pub fn is_beside(&self, other: &Place<'ir>) -> bool {
        let way = |place: &Place<'ir>| place.offsets[..place.offsets.len() - 1].to_vec();
        self.root == other.root && way(self) == way(other)
    }

    /// Where the pointer is that this is an offset of, unless that is the root.
    pub fn holder(&self) -> Option<Place<'ir>> {
        let (_, way) = self.offsets.split_last().filter(|(_, way)| !way.is_empty())?;
        Some(Place { root: self.root, offsets: way.to_vec() })
    }

    /// The same way, if it started from `start`.
    pub fn from(&self, start: &Place<'ir>) -> Place<'ir> {
        let joint = start.offset().zip(self.offsets[0]).and_then(|(a, b)| a.checked_add(b));
        let before = &start.offsets[..start.offsets.len() - 1];
        Place { root: start.root, offsets: [before, &[joint], &self.offsets[1..]].concat() }
    }

    /// What a place in the callee is to the caller. `None` for the callee's own variables.
    pub fn seen_from(&self, call: Instruction<'ir>) -> Option<Place<'ir>> {
        if self.root.is_constant() {
            return Some(self.clone());
        }
        let index = call.callee()?.parameters().position(|it| it == self.root)?;
        let argument = Place::of(call.function().module(), call.arguments().nth(index)?);
        let place = self.from(&argument);
        // As with a pointer that is passed by reference.
        match only_value(place.root).filter(|_| place.offsets.len() > 1) {
            Some(held) => {
                let rest = Place { root: held, offsets: place.offsets[1..].to_vec() };
                Some(rest.from(&Place::of(call.function().module(), held)))
            }
            None => Some(place),
        }
    }
}
