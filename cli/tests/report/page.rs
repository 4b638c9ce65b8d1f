//! The page, in headless Chromium.

use crate::{MARKUP, Workspace, change, items};
use serde_json::{Value, json};
use std::os::unix::fs::MetadataExt;
use std::process::Command;

/// Opens the page with `visitor.js` at its end, and hands back what that script saw.
fn visit(workspace: &Workspace, page: &str) -> Value {
    let visitor = format!("<script>{}</script>", include_str!("visitor.js"));
    workspace.write("visited.html", [workspace.read(page), visitor.into()].concat());
    let mut chromium = Command::new("chromium");
    chromium.args(["--headless", "--disable-gpu", "--no-first-run", "--window-size=1300,900"]);
    chromium.args([
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]);
    // As root, it does not start with its sandbox.
    if workspace.path("visited.html").metadata().unwrap().uid() == 0 {
        chromium.arg("--no-sandbox");
    }
    chromium.arg(format!("--user-data-dir={}", workspace.path("profile").display()));
    let output = chromium.arg("--dump-dom").arg(workspace.path("visited.html")).output();
    let output = output.expect("the page's test needs chromium on PATH");
    let document = String::from_utf8_lossy(&output.stdout);
    let seen =
        document.rsplit_once("<pre id=\"seen\">").and_then(|(_, rest)| rest.split_once("</pre>"));
    let seen = seen.unwrap_or_else(|| panic!("{}", String::from_utf8_lossy(&output.stderr))).0;
    serde_json::from_str(seen).unwrap()
}

#[test]
fn the_page_draws_searches_and_sorts_and_names_stay_text() {
    let workspace = Workspace::new("-Oz");
    workspace.link_hostile_names();
    let rounds = [(6, 1.0), (50, 2.5), (99, 2.0)]
        .map(|(compiles, saved)| json!({"compiles": compiles, "saved_percent": saved}));
    let curve = json!({
        "format": "auspex-training", "version": 1, "policy": "inline", "command": MARKUP,
        "rounds": rounds, "kept": 1,
    });
    workspace.write("never/inline.training.json", curve.to_string());
    let report = workspace.report("stock auspex --logs logs --models never --html page.html");
    let seen = visit(&workspace, "page.html");
    assert_eq!(seen["error"], Value::Null);

    let symbols = items(&report["symbols"]);
    let changes = || symbols.iter().map(|row| change(row));
    assert_eq!(seen["totals"], json!([report["baseline_bytes"], report["auspex_bytes"]]));
    assert_eq!(seen["firstChanges"], json!([changes().min(), changes().max()]));
    assert_eq!(seen["rowCounts"], json!([50, symbols.len()]));
    assert_eq!(seen["abridged"], "a<…>::operator->(e<…>)");
    assert_eq!(seen["found"], json!(["b1_3"]));
    assert_eq!(seen["foundMarkup"], json!([MARKUP]));
    assert_eq!(seen["foundEscapes"][0].as_str().unwrap(), r"\u{1b}[2Jred\u{202e}|");
    assert_eq!((&seen["injected"], &seen["title"]), (&json!(0), &json!("Auspex report")));

    assert!(seen["paintedShare"].as_f64().unwrap() > 0.8, "{seen}");
    assert!(seen["areaError"].as_f64().unwrap() < 1e-6, "{seen}");
    assert_eq!(seen["clickedTile"], "b1_3");
    let verdict = seen["verdictOnCall"].as_str().unwrap();
    assert!(verdict.starts_with("part1.c:17 · by model · score −"), "{verdict}");
    assert!(verdict.ends_with("(above 0 inlines)"), "{verdict}");
    assert_eq!(seen["zoomed"], json!(["All", "build", "part1.c"]));

    let details = seen["details"].as_str().unwrap();
    for part in
        [r"kept the call to \u{1b}[2Jred", "<i>.c:4", "// <b></script>", "a typical decision"]
    {
        assert!(details.contains(part), "{part} is not in {details}");
    }
    assert_eq!(seen["curve"], json!({"highestFirst": [1, 2, 0], "kept": 1}));
}
