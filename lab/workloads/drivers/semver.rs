//! semver COUNT: parses, sorts, matches and prints versions.
use semver::{Version, VersionReq};

fn main() {
    let count: usize = std::env::args().nth(1).unwrap().parse().unwrap();
    let tails = ["", "", "", "-alpha.1", "", "-rc.12+build.5", "", "+20240101", "-beta"];
    let text = |i: usize| format!("{}.{}.{}{}", i % 4, i * 7 % 23, i * 13 % 101, tails[i % 9]);
    let mut versions: Vec<_> = (0..count).map(|i| Version::parse(&text(i)).unwrap()).collect();
    versions.sort();
    let mut total = 0;
    for i in 0..count {
        let operator = ["^", "~", ">=", "=", "", ">=0.3, <"][i % 6];
        let wanted = VersionReq::parse(&format!("{operator}{}", text(i * 31))).unwrap();
        let best = versions.iter().step_by(count / 40).rfind(|version| wanted.matches(version));
        total += wanted.to_string().len() + best.map_or(0, |best| best.to_string().len());
    }
    println!("{total}");
}
