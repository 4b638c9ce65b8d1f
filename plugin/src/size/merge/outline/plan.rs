//! How one group of runs would be outlined, and what that is likely to save.

use super::stream::{Host, Mention, Role, Step, Stream};
use crate::size::merge::clusters::Binding;
use crate::size::merge::rules::{Rules, mentions};
use crate::size::merge::stack;
use crate::size::merge::target::Target;
use crate::size::merge::tokens::{Token, is_shared_body, shared_name};
use auspex_llvm::{Attribute, Function, Opcode, Reach, Value};
use auspex_policy::merge::Features;

/// What may differ between equal runs in one mention.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Cell<'ir> {
    Constant(Value<'ir>),
    /// Bytes from the first mention of the same value in the run.
    Offset(i64),
}

/// What equal runs have in common. A position counts mentions from the start of a run.
pub struct Pattern<'a, 'ir> {
    stream: &'a Stream<'ir>,
    length: usize,
    /// For each position, the first position with the same value.
    pub origins: Vec<usize>,
    /// The positions that bring values in from outside.
    pub inputs: Vec<usize>,
    /// The step whose result is used afterwards.
    pub output: Option<usize>,
}

pub struct Plan<'a, 'ir> {
    pub pattern: Pattern<'a, 'ir>,
    pub starts: Vec<usize>,
    pub length: usize,
    pub rows: Vec<Vec<Cell<'ir>>>,
    pub binding: Binding,
}

/// The steps of a run whose results are used after it.
pub fn outputs(stream: &Stream, start: usize, length: usize) -> impl Iterator<Item = usize> {
    (0..length).filter(move |step| stream.steps[start + step].last_use >= start + length)
}

/// The plain rule. Runs in functions that the linker may discard are worth less.
pub fn pays(features: &Features, target: &Target) -> bool {
    let margin = if target.has_machine_outliner() { 4 } else { 1 };
    features.estimated_saving > 8 + margin * features.copies + 4 * features.shared_copies
}

impl<'a, 'ir> Pattern<'a, 'ir> {
    pub fn of(stream: &'a Stream<'ir>, start: usize, length: usize, output: Option<usize>) -> Self {
        let span = stream.span(start, length);
        let (mut origins, mut inputs) = (Vec::new(), Vec::new());
        for (position, mention) in stream.mentions[span.clone()].iter().enumerate() {
            let previous = mention.previous.and_then(|previous| previous.checked_sub(span.start));
            origins.push(previous.map_or(position, |previous| origins[previous]));
            if previous.is_none() && matches!(mention.role, Role::Variable(_)) {
                inputs.push(position);
            }
        }
        Pattern { stream, length, origins, inputs, output }
    }

    pub fn mentions(&self, start: usize) -> &'a [Mention<'ir>] {
        &self.stream.mentions[self.stream.span(start, self.length)]
    }

    pub fn row(&self, start: usize) -> Vec<Cell<'ir>> {
        let mentions = self.mentions(start);
        let cell = |(mention, &origin): (&Mention<'ir>, &usize)| match mention.role {
            Role::Constant(_) => Cell::Constant(mention.value),
            _ => Cell::Offset(mention.offset - mentions[origin].offset),
        };
        mentions.iter().zip(&self.origins).map(cell).collect()
    }

    /// The offset of an input's first use, if all runs agree on it. The body then adds it.
    /// Otherwise each run passes a pointer with its own offset added.
    pub fn common_offset(&self, starts: &[usize], input: usize) -> Option<i64> {
        let offset = |start: usize| self.mentions(start)[input].offset;
        starts.iter().all(|&start| offset(start) == offset(starts[0])).then(|| offset(starts[0]))
    }

    /// Whether the last step is a call, after which nothing is left to do.
    pub fn ends_with_jump(&self, start: usize) -> bool {
        self.stream.steps[start + self.length - 1].is_call
            && self.output.is_none_or(|step| step == self.length - 1)
    }

    /// The values that the body takes or computes before a call, and needs after it.
    fn values_across_calls(&self, start: usize, binding: &Binding) -> i32 {
        let (steps, mentions) = (&self.stream.steps[start..][..self.length], self.mentions(start));
        let calls_before = |end: usize| steps[..end].iter().filter(|step| step.is_call).count();
        let mut kept = Vec::new();
        for (position, mention) in mentions.iter().enumerate() {
            let origin = self.origins[position];
            let born = match mentions[origin].role {
                Role::Result => calls_before(mentions[origin].step - start + 1),
                _ => 0,
            };
            let calls = calls_before(mention.step - start);
            let is_returned =
                mention.role == Role::Result && self.output == Some(mention.step - start);
            if (matches!(mention.role, Role::Variable(_)) && calls > born)
                || (is_returned && calls_before(self.length) > born)
            {
                kept.push(origin);
            }
            if let Some(parameter) = binding.parameter_of_slot[position].filter(|_| calls > 0) {
                kept.push(mentions.len() + parameter);
            }
        }
        kept.sort_unstable();
        kept.dedup();
        kept.len() as i32
    }

    /// The features that sizes are estimated from. `None` if there would be too many parameters,
    /// or too large a frame.
    pub fn estimate(
        &self,
        starts: &[usize],
        rows: &[&[Cell]],
        target: &Target,
    ) -> Option<Features> {
        let (stream, sizes, first) = (self.stream, &target.sizes, starts[0]);
        let binding = Binding::of(rows, |_| false);
        let added = &binding.slot_of_parameter;
        (self.inputs.len() + added.len() <= target.outlined_parameters()).then_some(())?;

        let steps = |start: usize| &stream.steps[start..][..self.length];
        let calls = steps(first).iter().filter(|step| step.is_call).count() as i32;
        let output = self.output.map(|step| steps(first)[step].instruction);
        let is_flag = |&&input: &&usize| self.mentions(first)[input].value.integer_bits() == 1;
        let is_offset = |&&slot: &&usize| matches!(rows[0][slot], Cell::Offset(_));
        let mut features = Features {
            is_outline: 1,
            copies: starts.len() as i32,
            blocks: 1,
            body_bytes: steps(first).iter().map(|step| step.bytes).sum(),
            inputs: self.inputs.len() as i32,
            added_parameters: added.len() as i32,
            offset_parameters: added.iter().filter(is_offset).count() as i32,
            varying_operands: binding.parameter_of_slot.iter().flatten().count() as i32,
            flag_inputs: self.inputs.iter().filter(is_flag).count() as i32,
            values_across_calls: if calls > 0 {
                self.values_across_calls(first, &binding)
            } else {
                0
            },
            has_output: output.is_some().into(),
            gives_flag: output.is_some_and(|result| result.integer_bits() == 1).into(),
            gives_load: output.is_some_and(|result| result.opcode() == Opcode::LLVMLoad).into(),
            starts_with_call: steps(first)[0].is_call.into(),
            ends_with_jump: self.ends_with_jump(first).into(),
            ..Features::default()
        };

        if target.is_bare {
            let calls = steps(first).iter().filter(|step| step.is_call);
            let passed = calls.map(|call| target.stack_words(call.instruction.arguments())).max();
            (features.values_across_calls + passed.unwrap_or(0) <= stack::MAX_WORDS)
                .then_some(())?;
        }

        let unwind = target.unwind_bytes(stream.hosts[steps(first)[0].host].function);
        let frame = match calls - features.ends_with_jump {
            0 => 1 - features.ends_with_jump,
            _ => sizes.frame + unwind / 4,
        };
        let kept = features.values_across_calls * (sizes.saved_register + sizes.copy + unwind / 8);
        features.overhead_bytes =
            unwind + frame + kept + features.offset_parameters * sizes.operation;

        // A call in place of other instructions forces live values out of their registers.
        let clobbers = if calls == 0 { 2 * sizes.saved_register } else { 0 };
        let flags = (features.flag_inputs + features.gives_flag) * sizes.operation;
        let result =
            if output.is_some() && features.ends_with_jump == 0 { sizes.copy - 1 } else { 0 };
        let inputs = features.inputs * sizes.copy;
        for (&start, row) in starts.iter().zip(rows) {
            let host = &stream.hosts[steps(start)[0].host];
            let constants = added.iter().map(|&slot| match row[slot] {
                Cell::Constant(constant) => target.argument_bytes(constant),
                Cell::Offset(_) => sizes.number,
            });
            let is_on_stack = |&&input: &&usize| {
                self.mentions(start)[input].value.as_opcode(Opcode::LLVMAlloca).is_some()
            };
            let stack_inputs = self.inputs.iter().filter(is_on_stack).count() as i32;
            let new_frame = if host.is_leaf { 2 * sizes.frame + unwind / 4 } else { 0 };
            features.site_bytes += sizes.call + inputs + stack_inputs + constants.sum::<i32>();
            features.site_bytes += clobbers + flags + result + new_frame;
            features.repeated_bytes += steps(start).iter().map(|step| step.bytes).sum::<i32>();
            features.stack_inputs += stack_inputs;
            features.leaf_sites += i32::from(host.is_leaf);
        }
        features.estimated_saving = features.repeated_bytes
            - features.site_bytes
            - features.body_bytes
            - features.overhead_bytes;
        Some(features)
    }
}

impl<'a, 'ir> Plan<'a, 'ir> {
    /// The runs are a group that the search found.
    pub fn of(stream: &'a Stream<'ir>, starts: Vec<usize>, length: usize) -> Self {
        let output = starts.iter().find_map(|&start| outputs(stream, start, length).next());
        let pattern = Pattern::of(stream, starts[0], length, output);
        let rows: Vec<Vec<Cell>> = starts.iter().map(|&start| pattern.row(start)).collect();
        let binding = Binding::of(&rows.iter().map(Vec::as_slice).collect::<Vec<_>>(), |_| false);
        Plan { pattern, starts, length, rows, binding }
    }

    pub fn steps(&self, run: usize) -> &'a [Step<'ir>] {
        &self.pattern.stream.steps[self.starts[run]..][..self.length]
    }

    pub fn host(&self, run: usize) -> &'a Host<'ir> {
        &self.pattern.stream.hosts[self.steps(run)[0].host]
    }

    /// The function of each run.
    pub fn hosts(&self) -> impl Iterator<Item = Function<'ir>> {
        (0..self.starts.len()).map(|run| self.host(run).function)
    }

    /// The positions that give the body's parameters, in the order of their first use. That tends
    /// to leave the arguments of its first call where they already are.
    pub fn parameters(&self) -> Vec<usize> {
        let mut positions = [&self.pattern.inputs[..], &self.binding.slot_of_parameter].concat();
        positions.sort_unstable();
        positions
    }

    /// Unwind tables bring in library code, so the body has them only if some host does.
    pub fn is_nounwind(&self) -> bool {
        self.hosts().all(|host| host.has(Attribute::NoUnwind))
            || self.steps(0).iter().all(|step| !step.instruction.may_throw())
    }

    /// The name under which other objects can share the body, if they may hold every run too.
    pub fn shared_name(&self, rules: &Rules<'ir>) -> Option<(String, Reach)> {
        let reach = rules.placement.reach(self.hosts());
        (reach != Reach::Object).then_some(())?;
        let (pattern, stream) = (&self.pattern, self.pattern.stream);
        let output = pattern.output.map_or(0, |step| step as u64 + 1);
        let mut tokens = vec![Token::Number(output), Token::Number(self.is_nounwind().into())];
        tokens.extend(self.steps(0).iter().flat_map(|step| &stream.operations[step.operation]));
        for (position, &cell) in self.rows[0].iter().enumerate() {
            let content = match (self.binding.parameter_of_slot[position], cell) {
                (Some(parameter), _) => Token::Parameter(parameter),
                (None, Cell::Constant(constant)) => Token::Constant(constant),
                (None, Cell::Offset(bytes)) => Token::Number(bytes as u64),
            };
            tokens.extend([Token::Local(pattern.origins[position] as u32), content]);
        }
        let offsets =
            pattern.inputs.iter().map(|&input| pattern.common_offset(&self.starts, input));
        tokens
            .extend(offsets.map(|bytes| bytes.map_or(Token::Start, |it| Token::Number(it as u64))));
        Some((shared_name(&tokens, reach, rules.module)?, reach))
    }

    /// Then a local body would depend on another object.
    pub fn names_shared_body(&self) -> bool {
        let mut operands = self.steps(0).iter().flat_map(|step| step.instruction.operands());
        operands.any(|operand| operand.is_constant() && mentions(operand, is_shared_body))
    }

    pub fn features(&self, target: &Target) -> Features {
        let rows: Vec<&[Cell]> = self.rows.iter().map(Vec::as_slice).collect();
        let mut features = self.pattern.estimate(&self.starts, &rows, target).unwrap_or_default();
        let is_address = |&&slot: &&usize| matches!(self.rows[0][slot], Cell::Constant(constant) if constant.is_global_address());
        features.address_parameters =
            self.binding.slot_of_parameter.iter().filter(is_address).count() as i32;
        let mut hosts: Vec<Function> = self.hosts().collect();
        features.shared_copies =
            hosts.iter().filter(|it| it.symbol().has_equivalents()).count() as i32;
        hosts.dedup();
        features.hosts = hosts.len() as i32;

        let stream = self.pattern.stream;
        for (run, &start) in self.starts.iter().enumerate() {
            let (steps, end) = (self.steps(run), start + self.length);
            let before = start.checked_sub(1).map(|step| &stream.steps[step]);
            let follows_call = before.is_some_and(|step| step.is_call && step.run_end > start);
            let next = steps[self.length - 1].instruction.following().next();
            let is_exit = |opcode| matches!(opcode, Opcode::LLVMRet | Opcode::LLVMUnreachable);
            features.sites_after_call += i32::from(follows_call);
            features.sites_before_call +=
                i32::from(end < steps[0].run_end && stream.steps[end].is_call);
            features.sites_before_exit +=
                i32::from(next.is_some_and(|next| is_exit(next.opcode())));
            for &input in &self.pattern.inputs {
                let value = self.pattern.mentions(start)[input].value;
                features.parameter_inputs += i32::from(value.parameter_of().is_some());
                features.single_use_inputs += i32::from(value.only_user().is_some());
            }
        }
        features
    }
}
