//! How one group of functions would be merged, and what that is likely to save.

use super::shape::Shape;
use crate::analysis::heat;
use crate::size::merge::clusters::Binding;
use crate::size::merge::rules::{Rules, mentions};
use crate::size::merge::target::Target;
use crate::size::merge::tokens::{Token, shared_name};
use crate::size::merge::{name_of, names, stack};
use auspex_llvm::{Function, Opcode, Reach, Value};
use auspex_policy::merge::Features;

const MAX_ADDED_PARAMETERS: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    /// It keeps its code, which serves the others too.
    Survives,
    /// Its calls go to the body, and it is deleted.
    Deleted,
    /// All its uses go to the body, and it is deleted.
    Replaced,
    /// It becomes another name of the body.
    Alias,
    /// It keeps its name and its address, and calls the body.
    Thunk,
}

pub struct Plan<'a, 'ir> {
    pub shapes: &'a [&'a Shape<'ir>],
    pub binding: Binding,
    pub reach: Reach,
    /// Without one, the body is a new function.
    pub survivor: Option<Function<'ir>>,
    pub fates: Vec<Fate>,
    pub features: Features,
}

impl<'a, 'ir> Plan<'a, 'ir> {
    /// The shapes have equal tokens.
    pub fn of(shapes: &'a [&'a Shape<'ir>], rules: &Rules<'ir>) -> Option<Self> {
        let (first, target) = (shapes.get(1).and(shapes.first())?, &rules.target);
        let reach = rules.placement.reach(shapes.iter().map(|shape| shape.function));
        let is_shared = reach != Reach::Object;
        let rows: Vec<&[Value]> = shapes.iter().map(|shape| &shape.constants[..]).collect();
        // A body that serves other objects cannot name what is local to this one.
        let must_pass = |constant| is_shared && mentions(constant, |symbol| symbol.is_local());
        let binding = Binding::of(&rows, must_pass);
        let mut plan = Plan {
            shapes,
            binding,
            reach,
            survivor: None,
            fates: Vec::new(),
            features: Features::default(),
        };

        let added = plan.arguments(first);
        let passed = first.function.parameters().chain(added.iter().copied());
        let stack_words = target.stack_words(passed);
        let on_stack = stack_words.min(added.len() as i32);
        // Arguments on the stack would turn jumps into calls, and so a loop into a recursion.
        if added.len() > MAX_ADDED_PARAMETERS || (on_stack > 0 && first.makes_jumps) {
            return None;
        }
        // Where the linker discards the copies, it must be able to discard their body.
        if plan.is_private_to_copies() && !rules.placement.has_function_sections {
            return None;
        }
        if plan.is_identical() {
            plan.survivor =
                shapes.iter().find(|shape| may_survive(shape, target)).map(|shape| shape.function);
        }
        plan.estimate(on_stack, target);
        (!target.is_bare || plan.spares_stack(stack_words, rules)).then_some(plan)
    }

    /// A body saves a register for each new parameter, and a thunk copies what is on the stack.
    fn spares_stack(&self, stack_words: i32, rules: &Rules) -> bool {
        let added = self.features.added_parameters;
        let recurses = self.shapes.iter().any(|shape| rules.multiplies_stack(shape.function));
        (added == 0 && self.features.thunks == 0)
            || (added <= stack::MAX_WORDS && stack_words == 0 && !recurses)
    }

    pub fn is_identical(&self) -> bool {
        self.binding.slot_of_parameter.is_empty()
    }

    fn is_shared(&self) -> bool {
        self.reach != Reach::Object
    }

    /// Other objects may hold these functions too.
    fn are_copies(&self) -> bool {
        self.shapes[0].function.symbol().has_equivalents()
    }

    /// Their calls then stay with them, so that only the chosen copy keeps its body alive.
    fn is_private_to_copies(&self) -> bool {
        self.are_copies() && !self.is_shared()
    }

    /// Whether the calls of a member that stays may pass it by. `--wrap` or a weakened symbol can
    /// send those of an exported function elsewhere.
    pub fn may_bypass(&self, member: Function) -> bool {
        self.is_identical() && (member.symbol().is_local() || self.is_shared())
    }

    /// What a member passes for the added parameters.
    pub fn arguments(&self, shape: &Shape<'ir>) -> Vec<Value<'ir>> {
        self.binding.slot_of_parameter.iter().map(|&slot| shape.constants[slot]).collect()
    }

    /// `None` if other objects may hold these functions, but could not share their body.
    pub fn body_name(&self, rules: &Rules<'ir>) -> Option<String> {
        let first = self.shapes[0];
        if !self.is_shared() {
            let new = || names::derived(first.function, ".merged");
            return Some(self.survivor.map_or_else(new, name_of));
        }
        let mut slots = self.binding.parameter_of_slot.iter().zip(&first.constants);
        let mut tokens = Vec::new();
        for &token in &first.tokens {
            tokens.push(token);
            if let Token::Slot(_) = token {
                let (parameter, &constant) = slots.next()?;
                tokens.push(parameter.map_or(Token::Constant(constant), Token::Parameter));
            }
        }
        shared_name(&tokens, self.reach, rules.module)
    }

    /// The functions whose calls gain arguments.
    pub fn growing_callers(&self) -> impl Iterator<Item = Function<'ir>> {
        let members = self.shapes.iter().zip(&self.fates);
        members
            .filter(|&(_, &fate)| fate == Fate::Deleted && !self.is_identical())
            .flat_map(|(shape, _)| shape.callers.iter().copied())
    }

    /// The instructions that its arguments and thunks add, each times its heat.
    pub fn added_load(&self) -> f32 {
        let load = |(shape, &fate): (&&Shape, &Fate)| {
            let jump = if fate == Fate::Thunk { 3 } else { 0 };
            let instructions = jump + 3 * self.features.added_parameters;
            heat::of_block(shape.function.entry()) * instructions as f32
        };
        self.shapes.iter().zip(&self.fates).map(load).sum()
    }

    /// The plain rule. Another object may keep a whole copy of a shared function anyway.
    pub fn pays(&self) -> bool {
        let Features { estimated_saving, body_bytes, .. } = self.features;
        estimated_saving
            > if self.are_copies() && !self.is_identical() { body_bytes / 4 + 8 } else { 4 }
    }

    fn fate(&self, shape: &Shape, argument_bytes: i32, thunk_bytes: i32, target: &Target) -> Fate {
        let (function, symbol) = (shape.function, shape.function.symbol());
        // Other objects count on the copy of a COMDAT that the linker keeps to be whole.
        let may_go = function.is_deletable() && symbol.comdat_members() <= 1;
        let is_anonymous =
            self.is_identical() && !symbol.address_matters() && shape.users_may_change;
        let may_alias = target.has_aliases() && !self.are_copies() && symbol.comdat_members() == 0;
        let calls_are_cheap = argument_bytes * shape.callers.len() as i32 <= thunk_bytes;
        match () {
            _ if self.survivor == Some(function) => Fate::Survives,
            _ if self.is_private_to_copies() => Fate::Thunk,
            _ if may_go && !shape.has_other_uses && calls_are_cheap => Fate::Deleted,
            _ if may_go && is_anonymous => Fate::Replaced,
            _ if may_alias && is_anonymous => Fate::Alias,
            _ => Fate::Thunk,
        }
    }

    fn estimate(&mut self, on_stack: i32, target: &Target) {
        let (first, sizes) = (self.shapes[0], &target.sizes);
        let unwind = target.unwind_bytes(first.function);
        let frame = if first.makes_calls { sizes.frame + unwind / 4 } else { 1 };
        let added = self.arguments(first);
        let parameter_bytes = match first.makes_calls {
            true => sizes.saved_register + sizes.copy + unwind / 8,
            false => 2,
        };
        let mut features = Features {
            is_identical: self.is_identical().into(),
            is_similar: (!self.is_identical()).into(),
            copies: self.shapes.len() as i32,
            shared_copies: if self.are_copies() { self.shapes.len() as i32 } else { 0 },
            shared_body: self.is_shared().into(),
            body_bytes: first.bytes,
            overhead_bytes: frame + unwind + parameter_bytes * added.len() as i32,
            blocks: first.function.blocks().count() as i32,
            inputs: first.function.parameters().count() as i32,
            added_parameters: added.len() as i32,
            address_parameters: added.iter().filter(|it| it.is_global_address()).count() as i32,
            varying_operands: self.binding.parameter_of_slot.iter().flatten().count() as i32,
            stack_parameters: on_stack,
            ..Features::default()
        };
        for &slot in &self.binding.slot_of_parameter {
            let (user, index) = first.slots[slot];
            features.callee_parameters +=
                i32::from(user.is_call() && index == user.arguments().len());
            features.offset_parameters +=
                i32::from(user.opcode() == Opcode::LLVMGetElementPtr && index == 1);
        }
        for shape in self.shapes {
            let arguments = self.arguments(shape).into_iter();
            let argument_bytes = arguments.map(|it| target.argument_bytes(it)).sum::<i32>()
                + on_stack * sizes.access;
            let own_frame = if on_stack > 0 { sizes.frame + unwind / 4 } else { 0 };
            let thunk_bytes = sizes.call + argument_bytes + own_frame + unwind;
            let fate = self.fate(shape, argument_bytes, thunk_bytes, target);
            features.repeated_bytes += shape.bytes + frame + unwind;
            if fate == Fate::Thunk {
                features.thunks += 1;
                features.site_bytes += thunk_bytes;
            } else if fate != Fate::Survives {
                features.removed_functions += 1;
                features.redirected_calls += shape.callers.len() as i32;
                features.site_bytes += argument_bytes * shape.callers.len() as i32;
            }
            self.fates.push(fate);
        }
        features.estimated_saving =
            features.repeated_bytes - first.bytes - features.overhead_bytes - features.site_bytes;
        self.features = features;
    }
}

/// Only a definition that is sure to be the one that runs can stand in for others. They reach an
/// exported one by a local alias, which nothing can redirect.
fn may_survive(shape: &Shape, target: &Target) -> bool {
    let (function, symbol) = (shape.function, shape.function.symbol());
    let takes_alias = target.has_aliases()
        && symbol.is_dso_local()
        && !symbol.has_equivalents()
        && function.convention() == 0
        && shape.recursive_calls.is_empty();
    (symbol.is_local() || takes_alias) && symbol.comdat_members() == 0 && shape.users_may_change
}
