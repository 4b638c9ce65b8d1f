//! Matches, splits and rewrites standard input with each pattern, and prints counts.

use regex_lite::Regex;
use std::{env, io};

fn main() {
    let text = io::read_to_string(io::stdin()).unwrap();
    for pattern in env::args().skip(1) {
        let regex = Regex::new(&pattern).unwrap();
        let lines = text.lines().filter(|line| regex.is_match(line)).count();
        let rewritten = regex.replace_all(&text, "<$1>");
        println!("{lines} {} {}", regex.split(&text).count(), rewritten.len());
    }
}
