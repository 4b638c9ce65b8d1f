//! The cases of a hot dispatch, as in an interpreter or a state machine. Any of them may be the hot
//! one. Neither IR nor a profile of another input can tell which, so none is taken for cold.

use super::shape::{Shape, Spot};

const LEAST_CASES: i32 = 16;
/// Of the heat of the dispatch.
const LEAST_SHARE: f32 = 0.25;

pub fn warm_cases(shape: &Shape, heats: &mut [f32]) {
    let dispatches =
        heats.iter().zip(&shape.blocks).filter(|it| it.1.features.successors >= LEAST_CASES);
    let Some(hottest) = dispatches.map(|(&heat, _)| heat).reduce(f32::max) else { return };
    let least = (LEAST_SHARE * hottest).min(1.0);
    let is_case = |Spot { features: at, is_unlikely, .. }: &Spot| {
        at.cases_above >= LEAST_CASES
            && at.is_on_error_path + at.is_after_throw == 0
            && !is_unlikely
    };
    for (heat, _) in heats.iter_mut().zip(&shape.blocks).filter(|(_, spot)| is_case(spot)) {
        *heat = heat.max(least);
    }
}
