//! The simple commands on one line of a shell, or of a build's log.

/// A command that has this word takes some of its words from another command.
pub const SUBSTITUTION: &str = "$(...)";
const SEPARATOR: &str = "\0";
/// The shell's own words, and the mark of `set -x`.
const BEFORE_A_COMMAND: [&str; 8] = ["if", "then", "else", "do", "{", "!", "+", "time"];

/// Without their redirections, and whatever a log puts before them.
pub fn commands_in(line: &str) -> Vec<Vec<String>> {
    let line = without_colours(line);
    let line = line.strip_prefix('[').and_then(|it| it.split_once("] ")).map_or(&*line, |it| it.1);
    let words = shlex::split(&marked(line)).unwrap_or_default();
    let is_time =
        |word: &str| word.starts_with(|it: char| it.is_ascii_digit()) && word.contains(':');
    let is_noise = |word: &&String| BEFORE_A_COMMAND.contains(&word.as_str()) || is_time(word);
    let is_redirection =
        |word: &&String| word.trim_start_matches(['1', '2']).starts_with(['>', '<']);
    let command = |words: &[String]| {
        words.iter().skip_while(is_noise).take_while(|it| !is_redirection(it)).cloned().collect()
    };
    words.split(|word| word == SEPARATOR).map(command).collect()
}

fn without_colours(line: &str) -> String {
    let mut parts = line.split("\x1b[");
    let first = parts.next();
    let after_code =
        |part| str::split_once(part, |it: char| it.is_ascii_alphabetic()).map(|it| it.1);
    first.into_iter().chain(parts.filter_map(after_code)).collect()
}

/// With a word of its own for each operator and each substitution outside quotes.
fn marked(line: &str) -> String {
    let (mut text, mut quote, mut letters) = (String::new(), None, line.chars().peekable());
    while let Some(letter) = letters.next() {
        match (letter, quote) {
            ('\\', None | Some('"')) => text.extend([letter].into_iter().chain(letters.next())),
            ('\'' | '"', None) | ('\'', Some('\'')) | ('"', Some('"')) => {
                quote = quote.xor(Some(letter));
                text.push(letter);
            }
            ('`', None) => {
                letters.find(|&it| it == '`');
                text += &format!(" '{SUBSTITUTION}' ");
            }
            ('$', None) if letters.peek() == Some(&'(') => {
                let mut depth = 0;
                letters.find(|&it| {
                    depth += i32::from(it == '(') - i32::from(it == ')');
                    depth == 0
                });
                text += &format!(" '{SUBSTITUTION}' ");
            }
            (';' | '&' | '|' | '(' | ')', None) => text += &format!(" {SEPARATOR} "),
            _ => text.push(letter),
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_found_however_a_log_dresses_it() {
        for line in [
            "[3/9] : && gcc 'a;b.o' -o app && :",
            "2026-01-02T03:04:05.6Z + gcc a\\;b.o -o app >log 2>&1",
            "\x1b[0mgcc \"a;b.o\" -o app\x1b[1;32m",
            "echo \"LD it's\";gcc 'a;b.o' -o app|tee log",
            "if true; then (cd . && gcc 'a;b.o' -o app); fi",
        ] {
            assert!(
                commands_in(line).iter().any(|it| *it == ["gcc", "a;b.o", "-o", "app"]),
                "{line}"
            );
        }
        assert_eq!(
            commands_in("ld $(ls $(pwd) | sort) `ls`"),
            [["ld", SUBSTITUTION, SUBSTITUTION]]
        );
    }
}
