//! glob FILE: makes a path of each line, and matches it with some patterns.
use glob::{MatchOptions, Pattern};

fn main() {
    let text = std::fs::read_to_string(std::env::args().nth(1).unwrap()).unwrap();
    let paths: Vec<_> = text.lines().map(|line| line.replace(' ', "/") + "rs").collect();
    let patterns = ["**/*.rs", "[A-M]*/**/t?/*", "**/*@*.example/**", "*/*/[!a-k]*e.rs", "Ta/*"];
    for (i, pattern) in patterns.iter().enumerate() {
        let options = MatchOptions {
            case_sensitive: i % 2 == 0,
            require_literal_separator: true,
            require_literal_leading_dot: false,
        };
        let mut found = 0;
        for folder in paths.chunks(20) {
            let pattern = Pattern::new(pattern).unwrap();
            found += folder.iter().filter(|path| pattern.matches_with(path, options)).count();
        }
        println!("{found}");
    }
}
