//! The part of the summary that sets whole builds beside each other.

use super::contents::Report;
use super::image::{AUSPEX, Image};
use super::markdown::inert;
use super::rival::Rival;
use super::terminal::{label, short, table};

const MOST_FRAMES: usize = 8;

pub fn render(report: &Report, top: usize) -> Vec<String> {
    let Some(last) = report.images.last() else { return Vec::new() };
    let mut parts = vec![images(&report.images), stack(last)];
    parts.extend(report.own_compiler.iter().flat_map(|rival| wins(rival, last.flash_bytes, top)));
    parts
}

/// One sentence.
pub fn verdict(report: &Report) -> Option<String> {
    let (Rival { name, bytes, .. }, auspex) =
        (report.own_compiler.as_ref()?, report.images.last()?.flash_bytes);
    let gap = bytes.abs_diff(auspex);
    let gap = format!("{gap} bytes ({:.2}%)", 100.0 * gap as f64 / (*bytes).max(1) as f64);
    Some(match auspex.cmp(bytes) {
        std::cmp::Ordering::Less => {
            format!("Auspex beats {name}, which has {bytes} bytes, by {gap}.")
        }
        std::cmp::Ordering::Equal => {
            format!("Auspex gains nothing over {name}, which has the same size.")
        }
        std::cmp::Ordering::Greater => {
            format!("{name} wins: it has {bytes} bytes, and Auspex {gap} more.")
        }
    })
}

fn images(images: &[Image]) -> String {
    let figure = |bytes: Option<u64>| bytes.map_or("-".into(), |bytes| bytes.to_string());
    let row = |image: &Image| {
        let build = short(&image.build) + if image.fits { "" } else { " (does not fit)" };
        let stack = image.stack.as_ref().map(|stack| stack.bytes);
        let figures =
            [Some(image.flash_bytes), image.ram_bytes, stack, Some(image.compressed_bytes)];
        [build].into_iter().chain(figures.map(figure)).collect()
    };
    table(&["Build", "Flash", "RAM", "Stack", "Compressed"], images.iter().map(row))
}

fn stack(image: &Image) -> String {
    let Some(stack) = image.stack.as_ref().filter(|it| it.bytes > 0) else { return String::new() };
    let mut frames = Vec::from_iter(stack.path.iter().take(MOST_FRAMES).map(|name| short(name)));
    frames.extend(
        stack.path.len().checked_sub(MOST_FRAMES + 1).map(|more| format!("and {} more", more + 1)),
    );
    let whose = if image.build == AUSPEX { "Auspex's" } else { "The" };
    let mut text = format!("{whose} deepest stack is that of {}.", frames.join(", "));
    let gaps = Vec::from_iter(stack.not_counted.iter().map(|gap| gap.in_words()));
    text.extend(
        (!gaps.is_empty())
            .then(|| format!(" It can be deeper, as these are not counted: {}.", gaps.join(", "))),
    );
    auspex_training::table::plain(&inert(&text)) + "\n"
}

/// Where Auspex wins on the whole, they are mostly functions that have taken in their callees.
fn wins(rival: &Rival, auspex: u64, top: usize) -> Option<String> {
    let rows = rival.wins.iter().take(top).map(|win| {
        let sizes = [win.own_bytes, win.auspex_bytes].map(|bytes| bytes.to_string());
        let change = format!("+{}", win.auspex_bytes - win.own_bytes);
        [label(&win.name, &win.file)].into_iter().chain(sizes).chain([change]).collect()
    });
    let title = format!("Where {} wins", short(&rival.name));
    (rival.bytes <= auspex).then(|| table(&[&title, "Its bytes", "Auspex", "Change"], rows))
}
