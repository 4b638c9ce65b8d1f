//! litrs COUNT: parses literals of every kind.
use litrs::Literal;

fn main() {
    let count: usize = std::env::args().nth(1).unwrap().parse().unwrap();
    let literals = [
        "0",
        "1_000_000u64",
        "0xff_ec",
        "42",
        "3.25e-8f32",
        "true",
        "'x'",
        r"'\u{1f600}'",
        "b'\\n'",
        r#""a plain message of some length""#,
        r#""two\tcolumns\nand a \"quote\"""#,
        r##"r#"raw "text""#"##,
        r#"b"bytes\x00\x7f""#,
    ];
    let mut total = 0;
    for text in literals.iter().cycle().take(count) {
        total += match Literal::parse(*text).unwrap() {
            Literal::Integer(number) => number.value::<usize>().unwrap(),
            Literal::String(string) => string.value().len(),
            other => other.suffix().len(),
        };
    }
    println!("{total}");
}
