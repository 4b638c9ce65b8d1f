//! Picks the fields out of a log's lines.

use regex_lite::Regex;
use std::hint::black_box;

const LOG: &str = "12:00:01 WARN pump: 71 C\n12:00:09 info door: shut\n12:01:30 Error pump: 93 C\n";

fn main() {
    let pattern = r"(?mi)^(?<time>\d\d(?::\d\d){2}) (?:warn|error) (\w+): (\d+) C$";
    let alarm = Regex::new(black_box(pattern)).unwrap();
    let log = black_box(LOG);
    let degrees: Vec<u32> = alarm.captures_iter(log).map(|it| it[3].parse().unwrap()).collect();
    assert_eq!(degrees, [71, 93]);
    let short = alarm.replace_all(log, "$2 at $time");
    assert!(short.ends_with("shut\npump at 12:01:30\n"));
    assert!(Regex::new(black_box("(a|b")).is_err());
    print!("{short}");
}
