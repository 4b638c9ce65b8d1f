//! Gives each decision the text of its source line, if the source is still there.

use super::decisions::Decision;
use std::collections::HashMap;
use std::path::Path;

const MAX_BYTES: usize = 160;

pub fn add(decisions: &mut [Decision]) {
    let mut by_file: HashMap<&str, Vec<(u32, &mut Option<String>)>> = HashMap::new();
    for Decision { at, code, .. } in decisions {
        if let Some(at) = at {
            by_file.entry(&at.file).or_default().push((at.line, code));
        }
    }
    // A source may have been a pipe or a terminal, which would never end.
    for (file, wanted) in by_file.into_iter().filter(|(file, _)| Path::new(file).is_file()) {
        let Ok(bytes) = std::fs::read(file) else { continue };
        let text = String::from_utf8_lossy(&bytes);
        let lines: Vec<&str> = text.lines().map(str::trim).collect();

        for (number, code) in wanted {
            let line = (number as usize).checked_sub(1).and_then(|index| lines.get(index));
            *code = line.map(|line| line[..line.floor_char_boundary(MAX_BYTES)].replace('\t', " "));
        }
    }
}
