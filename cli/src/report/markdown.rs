//! Keeps users' text from acting as Markdown, or as a mention, a reference or a link on a code host.

/// Puts each run of words that could act in a code span. Control characters are left to the caller.
pub fn inert(text: &str) -> String {
    // A span goes on to the end of its brackets, so that a list of parameters stays whole.
    let mark = |open: &mut usize, word| {
        let acts = *open > 0 || could_act(word);
        let count = |letters: [char; 2]| str::matches(word, letters).count();
        *open =
            if acts { (*open + count(['(', '<'])).saturating_sub(count([')', '>'])) } else { 0 };
        Some((word, acts))
    };
    let words = Vec::from_iter(text.split(' ').scan(0, mark));
    let show = |run: &[(&str, bool)]| {
        let text = Vec::from_iter(run.iter().map(|(word, _)| *word)).join(" ");
        if run[0].1 { code_span(&text) } else { text }
    };
    Vec::from_iter(words.chunk_by(|one, next| one.1 == next.1).map(show)).join(" ")
}

fn could_act(word: &str) -> bool {
    let is_plain = |letter: char| letter.is_alphanumeric() || "_.,;:/+-=()%'…·●".contains(letter);
    // Between letters an underscore is no emphasis.
    let parts = word.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    let has_emphasis = parts.into_iter().any(|part| part.starts_with('_') || part.ends_with('_'));
    let is_line = |text: &str| text.parse::<u32>().is_ok_and(|line| line != 100 && line != 1234);
    let has_emoji =
        word.rsplit_once(':').is_some_and(|(start, _)| !start.split(':').skip(1).all(is_line));
    let lower = word.to_lowercase();
    let has_link = ["://", "www.", "gh-"].iter().any(|mark| lower.contains(mark));
    !word.chars().all(is_plain) || has_emphasis || has_emoji || has_link
}

fn code_span(text: &str) -> String {
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let (fence, padding) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    format!("{fence}{padding}{text}{padding}{fence}")
}

#[cfg(test)]
mod tests {
    use super::inert;
    use proptest::prelude::*;
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

    #[test]
    fn only_what_could_act_is_quoted() {
        assert_eq!(inert("a.c:12: read_all(int) in b.c"), "a.c:12: read_all(int) in b.c");
        for text in [
            "@team",
            "#12",
            "GH-12",
            "www.example.org",
            "a::b::c(long long)",
            "__init__",
            "a.c:100:",
        ] {
            assert_eq!(inert(text), format!("`{text}`"));
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn any_text_reads_back_as_itself(text in "([a_*`<>&#;\\[\\]()!~\\\\$é]{1,4} ?){0,8}a") {
            let (source, mut read) = (format!("a {}", inert(&text)), String::new());
            for event in Parser::new_ext(&source, Options::ENABLE_STRIKETHROUGH | Options::ENABLE_MATH) {
                match event {
                    Event::Text(part) | Event::Code(part) => read += &part,
                    Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph) => {}
                    other => prop_assert!(false, "{source} has {other:?}"),
                }
            }
            prop_assert_eq!(read, format!("a {text}"));
        }
    }
}
