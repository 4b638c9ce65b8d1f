//! Builds the function for a group of runs, and puts a call in place of each.

use super::plan::{Cell, Plan};
use super::stream::{Role, folded, starts_lifetime};
use crate::size::merge::rules::Rules;
use auspex_llvm::{Function, Instruction, Keep, NewFunction, Reach, Value};
use rustc_hash::FxHashMap;

pub struct Extractor<'a, 'ir> {
    rules: &'a Rules<'ir>,
    /// The stream still names the results of runs that are gone. These calls give them now.
    replaced: FxHashMap<Value<'ir>, Value<'ir>>,
}

impl<'a, 'ir> Extractor<'a, 'ir> {
    pub fn new(rules: &'a Rules<'ir>) -> Self {
        Extractor { rules, replaced: FxHashMap::default() }
    }

    pub fn extract(&mut self, plan: &Plan<'_, 'ir>, name: &str, reach: Reach) -> Function<'ir> {
        let body = self.build(plan, name, reach);
        // For each parameter: its position, and whether the caller adds the offset of its first use.
        let parameters: Vec<(usize, bool)> = (plan.parameters().into_iter())
            .map(|at| (at, plan.pattern.common_offset(&plan.starts, at).is_none()))
            .collect();
        for run in 0..plan.starts.len() {
            self.replace(plan, run, body, &parameters);
        }
        body
    }

    /// What a run passes for the parameter that is first used at `position`, without any offset.
    fn argument(&self, plan: &Plan<'_, 'ir>, run: usize, position: usize) -> Value<'ir> {
        if plan.pattern.inputs.contains(&position) {
            let value = plan.pattern.mentions(plan.starts[run])[position].value;
            return self.replaced.get(&value).copied().unwrap_or(value);
        }
        match plan.rows[run][position] {
            Cell::Constant(constant) => constant,
            Cell::Offset(bytes) => self.rules.module.index(bytes),
        }
    }

    fn build(&self, plan: &Plan<'_, 'ir>, name: &str, reach: Reach) -> Function<'ir> {
        let (rules, pattern, host) = (self.rules, &plan.pattern, plan.host(0).function);
        let (steps, mentions) = (plan.steps(0), pattern.mentions(plan.starts[0]));
        let positions = plan.parameters();
        let types: Vec<_> =
            positions.iter().map(|&at| self.argument(plan, 0, at).type_of()).collect();
        let body = host.add_neighbour(NewFunction {
            name,
            reach,
            parameters: &types,
            result: pattern.output.map(|step| steps[step].instruction.type_of()),
            attributes: rules.keep(host.attributes(), Keep::OnlyFunction),
        });
        if plan.is_nounwind() {
            body.set_nounwind();
        }
        let exit = body.reset_body();

        // Parameters and results, by the position that first names them.
        let mut values: FxHashMap<usize, Value> =
            positions.into_iter().zip(body.parameters()).collect();
        let mut position = 0;
        for (index, step) in steps.iter().enumerate() {
            let copy = exit.insert_copy(step.instruction);
            // The body has no stack objects for a callee to use.
            copy.set_tail(true);
            if let Some(attributes) = rules.shared_attributes(copy) {
                copy.set_call_attributes(attributes);
            }
            for mention in &mentions[position..position + step.mentions.len()] {
                let slot = plan.binding.parameter_of_slot[position];
                let parameter = slot.map(|at| values[&plan.binding.slot_of_parameter[at]]);
                match mention.role {
                    Role::Constant(operand) => {
                        copy.set_operand(operand, parameter.unwrap_or(mention.value))
                    }
                    Role::Variable(operand) => {
                        let base = values[&pattern.origins[position]];
                        copy.set_operand(
                            operand,
                            self.add_offset(plan, position, base, parameter, copy),
                        );
                    }
                    Role::Result => drop(values.insert(position, *copy)),
                }
                position += 1;
            }
            if pattern.output == Some(index) {
                exit.set_operand(0, *copy);
            }
        }
        body
    }

    /// The operand at `position` in the body, from the first value of its kind there.
    fn add_offset(
        &self,
        plan: &Plan<'_, 'ir>,
        position: usize,
        base: Value<'ir>,
        varying: Option<Value<'ir>>,
        user: Instruction<'ir>,
    ) -> Value<'ir> {
        let (origin, mentions) =
            (plan.pattern.origins[position], plan.pattern.mentions(plan.starts[0]));
        let common = plan.pattern.common_offset(&plan.starts, origin);
        let from_origin = mentions[position].offset - mentions[origin].offset;
        let (base, fixed) = match varying {
            Some(bytes) => (user.insert_offset(base, bytes, 1, false), common.unwrap_or(0)),
            None => (base, common.unwrap_or(0) + from_origin),
        };
        // Only an offset that each run had too is known to stay in bounds.
        let in_bounds = common.is_some() && varying.is_none();
        if fixed == 0 {
            base
        } else {
            user.insert_offset(base, self.rules.module.index(fixed), 1, in_bounds)
        }
    }

    fn replace(
        &mut self,
        plan: &Plan<'_, 'ir>,
        run: usize,
        body: Function<'ir>,
        parameters: &[(usize, bool)],
    ) {
        let (module, steps) = (self.rules.module, plan.steps(run));
        let (first, last) = (steps[0].instruction, steps[plan.length - 1].instruction);
        if first != last {
            let inside = first.following().take_while(|&instruction| instruction != last);
            for start in inside.filter(|&it| starts_lifetime(it)).collect::<Vec<_>>() {
                start.move_before(first);
            }
        }
        let argument = |&(position, adds_offset): &(usize, bool)| {
            let value = self.argument(plan, run, position);
            let bytes = plan.pattern.mentions(plan.starts[run])[position].offset;
            if adds_offset && bytes != 0 && plan.pattern.inputs.contains(&position) {
                first.insert_offset(value, module.index(bytes), 1, false)
            } else {
                value
            }
        };
        let call = first.insert_call(body, &parameters.iter().map(argument).collect::<Vec<_>>());
        call.set_tail(!plan.host(run).has_stack_objects);
        if let Some(step) = plan.pattern.output {
            steps[step].instruction.replace_uses_with(*call);
            self.replaced.insert(*steps[step].instruction, *call);
        }
        for step in steps.iter().rev() {
            let mut offsets: Vec<Instruction> = Vec::new();
            for operand in step.instruction.operands().filter(|&it| folded(it, module).is_some()) {
                offsets.extend(operand.as_instruction().filter(|offset| !offsets.contains(offset)));
            }
            // A step can come to look folded, once a call gives its base.
            offsets.retain(|&offset| steps.iter().all(|step| step.instruction != offset));
            step.instruction.erase();
            offsets.into_iter().filter(|offset| offset.is_unused()).for_each(Instruction::erase);
        }
    }
}
