//! Notices a prompt that the server cut to its context before it answered, as Ollama does. Only the
//! count of tokens that it read shows that.

/// No context is smaller. A lower count is a placeholder, or leaves out what the server had cached.
const SMALLEST_CONTEXT: usize = 256;
/// A cut prompt fills the context or half of it, to within a few tokens. Contexts are powers of two,
/// and from this size on, hardly any whole prompt comes so close to one.
const SMALLEST_USUAL_CONTEXT: usize = 2048;
const MOST_TOKENS_OVER: usize = 3;

pub fn was_cut(prompt: &str, tokens_read: usize) -> bool {
    let fills_a_context = (SMALLEST_USUAL_CONTEXT..prompt.len()).contains(&tokens_read)
        && tokens_read - (1 << tokens_read.ilog2()) <= MOST_TOKENS_OVER;
    fills_a_context || (SMALLEST_CONTEXT..fewest_tokens(prompt)).contains(&tokens_read)
}

/// Tokenizers split text into words, numbers and runs of signs, and no token spans two of those.
/// Only a lone sign may join the word after it.
fn fewest_tokens(text: &str) -> usize {
    let kind = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_punctuation());
    let in_word = |word: &str| {
        let runs = Vec::from_iter(word.as_bytes().chunk_by(|a, b| kind(a) == kind(b)));
        let joins = |pair: &&[&[u8]]| {
            matches!(pair[0], [sign] if sign.is_ascii_punctuation()) && !pair[1][0].is_ascii_digit()
        };
        runs.len() - runs.windows(2).filter(joins).count()
    };
    text.split_ascii_whitespace().map(in_word).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    const LINE: &str = "  %5 = load i32, ptr %4, align 4\n";

    #[test]
    fn words_numbers_and_signs_are_a_token_each() {
        assert_eq!(fewest_tokens(LINE), 13);
        assert_eq!(fewest_tokens("@llvm.memcpy"), 2);
    }

    #[test]
    fn a_prompt_cut_to_the_context_or_to_half_of_it_is_noticed() {
        // At 16 tokens a line, it is just over a context of 4096.
        let prompt = LINE.repeat(260);
        for tokens_read in [512, 2050, 3000, 4096, 4098] {
            assert!(was_cut(&prompt, tokens_read), "{tokens_read}");
        }
        for tokens_read in [0, 1, 3500, 4160, 1 << 20] {
            assert!(!was_cut(&prompt, tokens_read), "{tokens_read}");
        }
    }
}
