//! strsim FILE: compares each word with the next few, by every measure.
fn main() {
    let text = std::fs::read_to_string(std::env::args().nth(1).unwrap()).unwrap();
    let words: Vec<_> = text.split_whitespace().collect();
    let mut total = 0.0;
    for window in words.windows(4) {
        for other in &window[1..] {
            let word = window[0];
            total +=
                strsim::normalized_levenshtein(word, other) + strsim::jaro_winkler(word, other);
            total += strsim::sorensen_dice(word, other) + strsim::osa_distance(word, other) as f64;
            total += strsim::damerau_levenshtein(word, other) as f64;
        }
    }
    println!("{total}");
}
