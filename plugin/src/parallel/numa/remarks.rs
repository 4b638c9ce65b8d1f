//! What `-Rpass=auspex` says about each region, and about all of a module's together.

use super::regions::Root;
use auspex_policy::numa::advice::{Advice, Advised};
use auspex_policy::numa::best_for_all;

pub fn emit(roots: &[Root], advice: &Advice) {
    let menu = &advice.menu;
    let say = |root: &Root, subject: &str, (index, speedup): (usize, f64), more: &str| {
        let gain = match index {
            0 => "the default".to_owned(),
            _ => format!("expected speedup {speedup:.2}"),
        };
        let (config, provenance) = (menu.configs[index].in_words(), menu.provenance());
        let text = format!("auspex numa: {subject}: {config}; {gain}{more} ({provenance})");
        match root.fork {
            Some(fork) => fork.remark(c"auspex-numa", true, &text),
            None => root.outlined.remark(c"auspex-numa", true, &text),
        }
    };
    for (root, Advised { forecast, region }) in roots.iter().zip(&advice.regions) {
        let more = if forecast.is_worth_profiling(menu) { "; worth profiling" } else { "" };
        say(root, &region.name, best_for_all([(1.0, forecast)]), more);
    }
    if roots.len() > 1 {
        let weighed = advice.regions.iter().map(|it| (it.region.weight(), &it.forecast));
        say(&roots[0], &format!("all {} regions", roots.len()), best_for_all(weighed), "");
    }
}
