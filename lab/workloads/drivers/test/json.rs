//! Parses, changes and writes JSON: json records|lines ROUNDS < INPUT

use json::{object, JsonValue};
use std::{env, io};

/// Long strings with escapes, and arrays of numbers, where records have many short keys.
fn from_lines(text: &str) -> String {
    let describe = |line: &str| {
        let ratios: Vec<f64> = line.split(' ').map(|word| word.len() as f64 / 7.0).collect();
        object! { text: format!("\"{line}\"\té\n"), ratios: ratios, score: line.len() }
    };
    JsonValue::Array(text.lines().map(describe).collect()).dump()
}

fn main() {
    let arguments: Vec<String> = env::args().collect();
    let mut text = io::read_to_string(io::stdin()).unwrap();
    if arguments[1] == "lines" {
        text = from_lines(&text);
    }
    for round in 0..arguments[2].parse().unwrap() {
        let mut items = json::parse(&text).unwrap();
        let mut sum = 0.0;
        for item in items.members_mut() {
            sum += item["score"].as_f64().unwrap();
            item["round"] = JsonValue::from(round);
        }
        let written = if round % 2 == 0u32 { items.dump() } else { items.pretty(2) };
        println!("{sum:.2} {}", written.len());
    }
}
