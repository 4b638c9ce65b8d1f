//! Aligned tables that read well in a terminal and are Markdown too.

/// The first row is the header. The first column is set left and the others right.
pub fn render(rows: &[Vec<String>]) -> String {
    let rows: Vec<Vec<String>> =
        rows.iter().map(|row| row.iter().map(|cell| plain(cell)).collect()).collect();
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).fold(3, usize::max);
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    let line = |cells: &[String]| {
        let padded = cells.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| {
            if column == 0 { format!("{cell:width$}") } else { format!("{cell:>width$}") }
        });
        format!("| {} |\n", padded.collect::<Vec<_>>().join(" | "))
    };
    let rule = widths
        .iter()
        .enumerate()
        .map(|(column, width)| "-".repeat(width - 1) + if column == 0 { "-" } else { ":" });
    line(&rows[0])
        + &line(&rule.collect::<Vec<_>>())
        + &rows[1..].iter().map(|row| line(row)).collect::<String>()
}

pub fn with_header(
    header: &[&str],
    rows: impl IntoIterator<Item = impl Into<Vec<String>>>,
) -> String {
    let header = header.iter().map(|&cell| cell.to_owned()).collect();
    render(&Vec::from_iter([header].into_iter().chain(rows.into_iter().map(Into::into))))
}

pub fn percent(share: f64, decimals: usize) -> String {
    format!("{:.decimals$}%", 100.0 * share)
}

/// Names come from users' code, and must not move the cursor or end a cell.
pub fn plain(text: &str) -> String {
    let escape = |letter: char| match letter {
        '|' => "\\|".to_owned(),
        _ if letter.is_control() => letter.escape_default().to_string(),
        _ => letter.to_string(),
    };
    text.chars().map(escape).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_stay_inside_their_cells() {
        let rows = [["name", "bytes"], ["a|b\n", "7"]].map(|row| row.map(String::from).to_vec());
        assert_eq!(
            super::render(&rows),
            "| name   | bytes |\n| ------ | ----: |\n| a\\|b\\n |     7 |\n"
        );
    }
}
