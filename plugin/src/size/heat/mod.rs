//! The `heat` policy: how often each block runs. It changes no code, and leaves a mark on each block
//! by which the other policies weigh time against bytes.
//!
//! The first of these that knows decides: a profile that matches the function, the source's `cold`
//! and `__builtin_expect`, the model. `hot` functions and interrupt handlers are hot whatever those
//! say.

mod callers;
mod declared;
mod dispatch;
mod mix;
mod shape;
mod words;

use crate::analysis::functions::emitted;
use crate::analysis::{bytes, heat};
use crate::session::exclusion::{self, is_open_for_size};
use crate::session::logbook::{Logbook, place_of};
use crate::session::{Session, remark, targets};
use anyhow::{Context, Result};
use auspex_llvm::{Attribute, Block, Host, Module};
use auspex_policy::Policy;
use auspex_policy::decider::Decider;
use auspex_policy::heat::{self as schema, COUNTS_EXTENSION, HOT, Line, SCHEMA};
use auspex_policy::log::Placed;
use auspex_policy::scales::PROFILE_WEIGHT;
use auspex_policy::settings::Goal;
use callers::Graph;
use declared::Floor;
use shape::{Shape, Spot};

/// Whether the module changed.
pub fn run(session: &Session, host: &Host, module: Module) -> Result<bool> {
    let (settings, policy) = (session.settings(), Policy::of(&SCHEMA));
    let counts = settings.survey == Some(policy.name) && !session.is_trial();
    let is_wanted = settings.goal != Goal::Smallest && !session.run.is_stock();
    exclusion::mark(session, module)?;
    if !(counts || (session.enables(policy) && is_wanted))
        || !targets::is_tested(module)
        || !emitted(module).any(is_open_for_size)
    {
        return Ok(false);
    }
    let mut names = mix::Names::default();
    let mut shapes = Vec::from_iter(emitted(module).map(|it| Shape::of(host, it, &mut names)));
    let graph = Graph::of(&shapes);
    graph.complete(&mut shapes, module.name() == exclusion::LINKED_MODULE);

    let book = Logbook::new(session, &SCHEMA, module, "last")?;
    let (mut decider, mean_count) = (session.decider(policy), module.mean_profile_count());
    let is_shown = settings.lists(policy.name) && !session.is_trial();
    let (mut lines, mut counted) = (Vec::new(), Vec::new());
    for (shape, floor) in shapes.iter().zip(declared::floors(&shapes, &graph)) {
        if !is_open_for_size(shape.function) {
            continue;
        }
        let (heats, by) = estimate(shape, floor, mean_count, &mut decider)?;
        if is_wanted {
            let weight = if by == "profile" { PROFILE_WEIGHT } else { 1.0 };
            shape
                .blocks
                .iter()
                .zip(&heats)
                .for_each(|(spot, &it)| heat::mark(spot.block, weight * it));
        }
        if is_shown && module.wants_remarks(c"auspex-heat") {
            explain(shape, &heats, by);
        }
        if counts {
            lines.extend(block_lines(shape, &heats, by).map(|line| Placed { line, at: None }));
            counted.extend(shape.blocks.iter().map(|spot| spot.block));
        } else if is_shown && book.is_kept() {
            let at = place_of(*shape.function);
            lines.push(Placed { line: function_line(shape, &heats, by), at });
        }
    }
    if counts {
        count_runs(module, &counted, &book)?;
    }
    if is_shown || counts {
        book.write(lines)?;
    }
    Ok(counts)
}

/// The heat of each block, and who said so.
fn estimate(
    shape: &Shape,
    floor: Floor,
    mean_count: Option<f64>,
    decider: &mut Decider,
) -> Result<(Vec<f32>, &'static str)> {
    let (function, mut by) = (shape.function, "model");
    let profiled = function.profiled_calls().zip(mean_count).map(|(calls, mean)| calls / mean);
    let is_cold = function.has(Attribute::Cold);
    let mut heats = Vec::new();
    for spot in &shape.blocks {
        heats.push(match profiled {
            Some(entry) => entry as f32 * spot.frequency,
            None if is_cold || spot.is_unlikely => 0.0,
            None => match decider.score(|scorer| scorer.score(&spot.features.to_vec()))? {
                Some(score) => schema::from_score(score),
                None => {
                    by = "rule";
                    schema::rule(&spot.features)
                }
            },
        });
    }
    dispatch::warm_cases(shape, &mut heats);
    let by = match () {
        _ if floor.heat > heats[0] && !(is_cold && floor.by == "caller") => {
            let least = |spot: &Spot| floor.heat * spot.frequency.min(4.0);
            let usual = heats.iter_mut().zip(&shape.blocks).filter(|(_, spot)| !spot.is_unlikely);
            usual.for_each(|(heat, spot)| *heat = heat.max(least(spot)));
            floor.by
        }
        _ if profiled.is_some() => "profile",
        _ if is_cold => "attribute",
        _ => by,
    };
    Ok((heats, by))
}

fn explain(shape: &Shape, heats: &[f32], by: &str) {
    let hottest = heats.iter().zip(&shape.blocks).max_by(|one, other| one.0.total_cmp(other.0));
    let Some((peak, Spot { features: at, .. })) = hottest.filter(|it| *it.0 >= HOT) else { return };
    let why = match by {
        "profile" => "the profile says so".to_owned(),
        "attribute" => "it has the attribute 'hot'".to_owned(),
        "interrupt" => "it handles interrupts".to_owned(),
        "caller" => "a 'hot' function or an interrupt handler calls it".to_owned(),
        _ => {
            let cues = [
                (at.loop_depth > 0, format!("loop depth {}", at.loop_depth)),
                (at.call_sites_in_loops > 0, "called in a loop".into()),
                (at.is_recursive == 1, "recursive".into()),
                (at.loop_cases > 8, format!("dispatches {} cases", at.loop_cases)),
                (at.name_works + at.name_steps > 0, "named like hot code".into()),
                (true, format!("{} instructions", at.function_instructions)),
            ];
            let cues = Vec::from_iter(cues.into_iter().filter_map(|(is, cue)| is.then_some(cue)));
            format!("chosen by {by} ({})", cues.join(", "))
        }
    };
    let name = shape.function.display_name();
    let text = format!("'{name}' is hot, at up to {peak:.0} times the mean: {why}");
    remark(SCHEMA.policy, shape.function, true, &text);
}

fn block_lines(shape: &Shape, heats: &[f32], by: &str) -> impl Iterator<Item = Line> {
    shape.blocks.iter().zip(heats).zip(0..).map(move |((spot, &heat), place)| Line {
        function: shape.function.display_name().into(),
        block: Some(place),
        instructions: heat::work_in(spot.block),
        bytes: bytes::of([spot.block]) as u32,
        heat,
        by: by.into(),
        features: Some(spot.features.to_vec()),
    })
}

fn function_line(shape: &Shape, heats: &[f32], by: &str) -> Line {
    let (function, mut load) = (shape.function.display_name().into(), 0.0);
    let mut whole = Line { function, by: by.into(), ..Line::default() };
    for line in block_lines(shape, heats, by) {
        whole.instructions += line.instructions;
        whole.bytes += line.bytes;
        load += line.heat * line.instructions as f32;
    }
    Line {
        heat: if whole.instructions > 0 { load / whole.instructions as f32 } else { heats[0] },
        ..whole
    }
}

fn count_runs<'ir>(module: Module<'ir>, blocks: &[Block<'ir>], book: &Logbook) -> Result<()> {
    let log = book.file().context("AUSPEX_SURVEY=heat needs AUSPEX_LOG, for the counts")?;
    module.count_runs(blocks, &std::path::absolute(log.with_extension(COUNTS_EXTENSION))?);
    Ok(())
}
