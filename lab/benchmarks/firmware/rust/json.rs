//! Reads settings from JSON, changes them, and writes them again.

use std::hint::black_box;

const SETTINGS: &str = r#"{"name": "pump \u00e9", "pins": [4, 17], "gain": 1.25e2, "old": null}"#;

fn main() {
    let mut settings = json::parse(black_box(SETTINGS)).unwrap();
    assert_eq!(settings["gain"].as_f64(), Some(125.0));
    settings["pins"].push(22).unwrap();
    settings["limits"] = json::object! { low: -0.5, strict: true };
    settings.remove("old");
    let expected =
        r#"{"name":"pump é","pins":[4,17,22],"gain":125,"limits":{"low":-0.5,"strict":true}}"#;
    assert_eq!(settings.dump(), expected);
    assert_eq!(json::parse(&settings.pretty(2)).unwrap(), settings);
    println!("{}", json::parse(black_box("[1, }")).unwrap_err());
}
