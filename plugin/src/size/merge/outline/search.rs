//! Finds the runs that repeat, by growing each set of equal runs one step at a time.

use super::plan::{Cell, Pattern, outputs};
use super::stream::{Role, Stream};
use crate::size::merge::clusters::{self, group_by};
use crate::size::merge::target::Target;

const MAX_LENGTH: usize = 40;

/// How many steps may be examined for each step in the module. Real code needs a fraction of it.
const WORK_PER_STEP: usize = 48;

/// A group is offered if it is estimated to lose fewer bytes than this.
const SLACK: i32 = 4;

/// Runs that could share a body. The best group is the greatest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Group {
    worth: i32,
    pub length: usize,
    pub starts: Vec<usize>,
}

/// Every group that may pay, overlapping ones included.
pub fn repeats(stream: &Stream, target: &Target) -> Vec<Group> {
    let mut work_left = WORK_PER_STEP * stream.steps.len() + 10_000;
    let mut found = Vec::new();
    let mut classes = vec![(0..stream.steps.len()).collect::<Vec<_>>()];
    for length in 1..=MAX_LENGTH {
        classes =
            classes.into_iter().flat_map(|class| grow(stream, class, length, target)).collect();
        for class in classes.iter().filter(|class| may_pay(stream, class, length, target)) {
            let Some(left) = work_left.checked_sub(class.len() * length) else { return found };
            work_left = left;
            found.extend(groups(stream, class, length, target));
        }
    }
    found
}

/// Splits runs that are equal up to their last step into sets that are equal with it.
fn grow(stream: &Stream, mut class: Vec<usize>, length: usize, target: &Target) -> Vec<Vec<usize>> {
    class.retain(|&start| start + length <= stream.steps[start].run_end);
    // Equal steps also take each operand from the same earlier mention, or from outside.
    let mut classes = group_by(class, |&start| {
        let (step, first) = (&stream.steps[start + length - 1], stream.steps[start].mentions.start);
        let links = stream.mentions[step.mentions.clone()].iter().enumerate();
        let links =
            links.filter_map(|(at, mention)| Some((at, mention.previous?.checked_sub(first)?)));
        (step.operation, links.collect::<Vec<_>>())
    });
    classes.retain(|class| class.len() > 1 && inputs_fit(stream, class[0], length, target));
    classes
}

fn inputs_fit(stream: &Stream, start: usize, length: usize, target: &Target) -> bool {
    let span = stream.span(start, length);
    let host = stream.hosts[stream.steps[start].host].function;
    let inputs = stream.mentions[span.clone()].iter().filter(|mention| {
        matches!(mention.role, Role::Variable(_))
            && mention.previous.is_none_or(|previous| previous < span.start)
    });
    inputs.enumerate().all(|(count, input)| {
        count < target.outlined_parameters() && target.can_pass(input.value, host)
    })
}

/// A quick bound, in which the new calls need no arguments.
fn may_pay(stream: &Stream, class: &[usize], length: usize, target: &Target) -> bool {
    let steps = &stream.steps[class[0]..][..length];
    let bytes: i32 = steps.iter().map(|step| step.bytes).sum();
    let unwind = target.unwind_bytes(stream.hosts[steps[0].host].function);
    class.len() as i32 * (bytes - target.sizes.call) > bytes + unwind
}

/// The best groups among equal runs, which start in rising order.
pub fn groups(stream: &Stream, starts: &[usize], length: usize, target: &Target) -> Vec<Group> {
    let mut free_from = 0;
    let mut runs = Vec::new();
    for &start in starts {
        let mut outputs = outputs(stream, start, length);
        if let (output, None, true) = (outputs.next(), outputs.next(), start >= free_from) {
            runs.push((start, output));
            free_from = start + length;
        }
    }
    // A run whose results are all unused afterwards can join any others.
    let common = runs.iter().find_map(|&(_, output)| output);
    let mut found = Vec::new();
    for runs in group_by(runs, |&(_, output)| output.or(common)) {
        let (first, output) = (runs[0].0, runs[0].1.or(common));
        let host = stream.hosts[stream.steps[first].host].function;
        let can_return =
            |step: usize| target.can_pass(*stream.steps[first + step].instruction, host);
        if runs.len() < 2 || !output.is_none_or(can_return) {
            continue;
        }
        let pattern = Pattern::of(stream, first, length, output);
        let rows: Vec<Vec<Cell>> = runs.iter().map(|&(start, _)| pattern.row(start)).collect();
        let worth = |chosen: &[usize]| {
            let starts: Vec<usize> = chosen.iter().map(|&run| runs[run].0).collect();
            let rows: Vec<&[Cell]> = chosen.iter().map(|&run| &rows[run][..]).collect();
            Some(pattern.estimate(&starts, &rows, target)?.estimated_saving + SLACK)
        };
        for (chosen, worth) in
            clusters::best((0..runs.len()).collect(), &|run| &rows[run][..], &worth)
        {
            found.push(Group {
                worth,
                length,
                starts: chosen.iter().map(|&run| runs[run].0).collect(),
            });
        }
    }
    found
}
