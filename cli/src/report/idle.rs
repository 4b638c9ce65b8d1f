//! Lists and profiles that match nothing in a whole build. No single compile can know that.

use crate::mistakes;
use anyhow::Result;
use auspex_policy::settings::Settings;
use auspex_policy::timings;
use auspex_training::folders::files_ending;
use std::path::{Path, PathBuf};

/// As the driver or the front end spells it.
pub fn is_profile(flag: &str) -> bool {
    let starts = [
        "-fprofile-use",
        "-fprofile-instr-use",
        "-fprofile-instrument-use",
        "-fprofile-sample-use",
    ];
    starts.iter().any(|start| flag.starts_with(start))
}

/// A sentence for each list that excludes none of these sources, or none of these symbols.
pub fn exclusions<'a>(
    settings: &Settings,
    files: &[PathBuf],
    mut symbols: impl Iterator<Item = &'a str>,
) -> Result<Vec<String>> {
    let mut idle =
        Vec::from_iter(mistakes::of_list("AUSPEX_EXCLUDE_FILES", &settings.excluded_files, files)?);
    if settings.given.contains_key("exclude")
        && !symbols.any(|it| settings.excluded_functions.matches(it))
    {
        idle.push("AUSPEX_EXCLUDE matches no function of this build.".into());
    }
    Ok(idle)
}

/// A sentence for each profile that the build's `logs` show to be of another program.
pub fn profiles(settings: &Settings, has_clangs: bool, logs: &Path) -> Result<Vec<String>> {
    let mut idle = Vec::new();
    let heat = if has_clangs { super::heat::read(logs)? } else { Vec::new() };
    if !heat.is_empty() && heat.iter().all(|(_, line)| line.by != "profile") {
        idle.push(
            "The compiler's profile matches no function of this build; record it again.".into(),
        );
    }
    if let Some(profile) = &settings.profile {
        let texts = files_ending(logs, ".openmp.jsonl")?.into_iter().map(std::fs::read_to_string);
        let text: String = texts.collect::<Result<_, _>>()?;
        let is_logged = |row: &timings::Row| {
            serde_json::to_string(&row.region).is_ok_and(|it| text.contains(&it))
        };
        if !timings::read_profile(profile)?.iter().any(is_logged) {
            idle.push("AUSPEX_PROFILE matches no parallel region of this build.".into());
        }
    }
    Ok(idle)
}
