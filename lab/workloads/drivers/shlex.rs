//! shlex FILE REPEATS: quotes the parts of each line for a shell, and splits them again.
fn main() {
    let arguments: Vec<_> = std::env::args().collect();
    let text = std::fs::read_to_string(&arguments[1]).unwrap().replace("ka", "'").replace('@', "$");
    let mut total = 0;
    for _ in 0..arguments[2].parse().unwrap() {
        for line in text.lines() {
            let command =
                shlex::try_join(line.split("e ").flat_map(|part| part.split("a "))).unwrap();
            total += shlex::split(&command).unwrap().len();
        }
    }
    println!("{total}");
}
