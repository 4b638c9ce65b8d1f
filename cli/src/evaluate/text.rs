//! Linked sizes as tables.

use auspex_training::evaluate::{ModuleRow, Report, Summary};
use auspex_training::measure::Size;
use auspex_training::table::{self, plain};

pub fn render(report: &Report) -> String {
    let mut header = ["Project", "Stock", "Auspex", "Saved", "Code", "Data", "Unwind"]
        .map(String::from)
        .to_vec();
    header.extend(report.others.clone());
    let mut rows = vec![header];
    rows.extend(report.projects.iter().map(|project| row(&project.name, &project.summary)));
    rows.extend(report.groups.iter().map(|(group, summary)| row(&format!("All {group}"), summary)));
    rows.push(row("Overall", &report.overall));
    let mut text = table::render(&rows);
    text += &format!(
        "\nLinked bytes; percentages over projects are geometric means. Worst project: {}.\n",
        plain(&report.worst_project)
    );

    if !report.worst_regressions.is_empty() {
        let mut rows = vec![
            ["Worst regressions, before linking", "Stock", "Auspex"].map(String::from).to_vec(),
        ];
        let row = |module: &ModuleRow| {
            vec![
                module.name.clone(),
                module.baseline_bytes.to_string(),
                module.auspex_bytes.to_string(),
            ]
        };
        rows.extend(report.worst_regressions.iter().map(row));
        text += &format!("\n{}", table::render(&rows));
    }
    text.extend(
        report
            .skipped
            .iter()
            .map(|(module, reason)| format!("skipped {}: {}\n", plain(module), plain(reason))),
    );
    text
}

fn row(name: &str, summary: &Summary) -> Vec<String> {
    let change = |bytes: fn(Size) -> u64| {
        format!("{:+}", bytes(summary.auspex) as i64 - bytes(summary.baseline) as i64)
    };
    let percent = |saved: &f64| format!("{saved:.2}%");
    let mut row = vec![
        name.to_owned(),
        summary.baseline_bytes.to_string(),
        summary.auspex_bytes.to_string(),
        percent(&summary.saved_percent),
    ];
    row.extend([change(|size| size.code), change(|size| size.data), change(|size| size.unwind)]);
    row.extend(summary.other_saved_percent.iter().map(percent));
    row
}
