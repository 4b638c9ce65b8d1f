//! The learning curve.

use crate::{Workspace, items};
use serde_json::Value;

#[test]
fn the_curve_is_the_cards() {
    let workspace = Workspace::new("-Oz");
    workspace.succeed("train inline --corpus corpus -o models --budget 40");
    let report: Value =
        serde_json::from_str(&workspace.succeed("report --training models --json").0).unwrap();
    let rounds = items(&report["training"][0]["rounds"]);
    assert_eq!(rounds.len(), 3);
    let card = String::from_utf8(workspace.read("models/inline.card.md")).unwrap();
    let (summary, _) = workspace.succeed("report --training models");
    for round in rounds {
        let saved = format!(" {:.2}% |", round["saved_percent"].as_f64().unwrap());
        let has_it = |line: &str| {
            line.contains(&format!(" {} |", round["compiles"])) && line.ends_with(&saved)
        };
        assert!(card.lines().any(has_it) && summary.lines().any(has_it), "{card}{summary}");
    }

    let file = "models/inline.training.json";
    let whole = String::from_utf8(workspace.read(file)).unwrap();
    for (text, cause) in
        [(&whole[..40], "EOF"), (&whole.replace("\"version\": 1", "\"version\": 2"), "version 2")]
    {
        workspace.write(file, text);
        let message = workspace.fail("report --training models");
        assert!(message.contains(file) && message.contains(cause), "{message}");
    }
    assert!(workspace.fail("report --training build").contains("'build'"));
}
