//! Carries out a plan.

use super::plan::{Fate, Plan};
use crate::size::merge::names;
use crate::size::merge::rules::{Rules, is_hint};
use auspex_llvm::{Function, Instruction, Keep, NewFunction, Reach, Value};

/// Gives the function that now holds the code. The plan's shapes are stale afterwards.
pub fn apply<'ir>(plan: &Plan<'_, 'ir>, name: &str, rules: &Rules<'ir>) -> Function<'ir> {
    let body = plan.survivor.unwrap_or_else(|| new_body(plan, name, rules));
    forget_hints(body, rules);
    if plan.survivor.is_some() && !body.symbol().is_local() {
        let entry = declare_like(body, &names::derived(body, ".merged"), &[], Reach::Object, rules);
        send_members(plan, entry, rules);
        entry.replace_with_alias(body);
    } else {
        send_members(plan, body, rules);
    }
    body
}

fn send_members<'ir>(plan: &Plan<'_, 'ir>, body: Function<'ir>, rules: &Rules<'ir>) {
    let members: Vec<_> = (plan.shapes.iter().zip(&plan.fates))
        .filter(|&(_, &fate)| fate != Fate::Survives)
        .map(|(shape, &fate)| (shape.function, fate, plan.arguments(shape)))
        .collect();
    // Each is a valid thunk first, so that it does not matter how they refer to each other.
    for (member, _, arguments) in &members {
        make_thunk(*member, body, arguments);
    }
    for (member, fate, arguments) in &members {
        if matches!(fate, Fate::Deleted | Fate::Replaced) || plan.may_bypass(*member) {
            let calls = member.users().filter_map(|user| rules.redirectable(user, *member));
            for call in calls.collect::<Vec<_>>() {
                call.redirect_call(body, arguments);
            }
        }
    }
    for (member, fate, _) in members {
        if fate == Fate::Replaced {
            member.replace_uses_with(*body);
        }
        // A member that another one used to call may have become an argument instead.
        let is_unused = member.symbol().live_users().next().is_none();
        match fate {
            Fate::Deleted | Fate::Replaced if is_unused => member.erase(),
            Fate::Alias => member.replace_with_alias(body),
            _ => {}
        }
    }
}

/// A function without a body, which takes the parameters of `old` and then `added`.
fn declare_like<'ir>(
    old: Function<'ir>,
    name: &str,
    added: &[Value<'ir>],
    reach: Reach,
    rules: &Rules<'ir>,
) -> Function<'ir> {
    let passed = old.parameters().chain(added.iter().copied());
    old.add_neighbour(NewFunction {
        name,
        reach,
        parameters: &passed.map(Value::type_of).collect::<Vec<_>>(),
        result: Some(old.result_type()),
        attributes: rules.keep(old.attributes(), Keep::Binding),
    })
}

fn new_body<'ir>(plan: &Plan<'_, 'ir>, name: &str, rules: &Rules<'ir>) -> Function<'ir> {
    let (shape, old) = (plan.shapes[0], plan.shapes[0].function);
    let body = declare_like(old, name, &plan.arguments(shape), plan.reach, rules);
    old.move_body_to(body);
    let added: Vec<Value> = body.parameters().skip(old.parameters().count()).collect();
    for (&(user, index), parameter) in shape.slots.iter().zip(&plan.binding.parameter_of_slot) {
        if let Some(parameter) = *parameter {
            user.set_operand(index, added[parameter]);
        }
    }
    for call in &shape.recursive_calls {
        call.redirect_call(body, &added);
    }
    body
}

/// Leaves only what the tokens describe, which holds for every member.
fn forget_hints<'ir>(body: Function<'ir>, rules: &Rules<'ir>) {
    body.set_attributes(rules.keep(body.attributes(), Keep::Binding));
    for instruction in body.instructions().collect::<Vec<Instruction>>() {
        if is_hint(instruction) {
            instruction.erase();
            continue;
        }
        instruction.drop_hint_metadata();
        if let Some(attributes) = rules.shared_attributes(instruction) {
            instruction.set_call_attributes(attributes);
        }
    }
}

fn make_thunk<'ir>(member: Function<'ir>, body: Function<'ir>, added: &[Value<'ir>]) {
    let exit = member.reset_body();
    let arguments: Vec<Value> = member.parameters().chain(added.iter().copied()).collect();
    let call = exit.insert_call(body, &arguments);
    call.set_tail(true);
    if !call.is_void() {
        exit.set_operand(0, *call);
    }
}
