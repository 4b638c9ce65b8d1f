//! What a function's name says of its job.

use auspex_llvm::Function;
use auspex_policy::demangle;

#[derive(Clone, Copy, Default)]
pub struct Words {
    pub reports: bool,
    pub sets_up: bool,
    pub works: bool,
    pub steps: bool,
}

/// A stem that ends in `-` stands for all words that start with it.
const REPORTS: &str = "err error- fail- panic- throw- raise abort- fatal die assert- warn- debug- \
    dump- print- fprintf snprintf vsnprintf log trace report- usage help invalid unexpected \
    unsupported exception- strerror perror fmt describe verbose overflow oom stats statistics";
const SETS_UP: &str = "init- uninit deinit create- new open close free destroy- delete dispose \
    release alloc- malloc calloc realloc- dealloc- reset setup config- register- load- save \
    cleanup clear finish finalize final end begin start make build- prepare option- param- \
    version drop resize grow reserve clone dup default-";
const WORKS: &str = "encode decode- compress decompress- inflate deflate exec- run interpret- \
    eval- step process- match- solve- search- scan- parse lex- transform filter- hash- update \
    block round- crypt encrypt decrypt sort- mul- sqr square fft dct idct predict- render- \
    propagate mark sweep kernel loop crc- checksum convert";
const STEPS: &str = "get next read write put push pop peek find lookup insert add cmp compare \
    equal- eq is has at index skip advance emit append bit bits byte char call alloc visit \
    load store swap contains operator less";

const MOST_NAME_BYTES: usize = 2048;

impl Words {
    pub fn of(function: Function) -> Words {
        let name = own_name(&function.display_name());
        let words = split(&name);
        let has = |list: &str| {
            let is_it = |known: &str, word: &str| match known.strip_suffix('-') {
                Some(stem) => word.starts_with(stem),
                None => word == known,
            };
            list.split(' ').any(|known| words.iter().any(|word| is_it(known, word)))
        };
        Words {
            reports: has(REPORTS),
            sets_up: has(SETS_UP) || name.starts_with('~'),
            works: has(WORKS),
            steps: has(STEPS),
        }
    }
}

/// Without scopes, types and hashes, some of which depend on paths.
fn own_name(symbol: &str) -> String {
    let plain = symbol.split('.').next().unwrap_or_default();
    let whole = demangle::rust(symbol).or_else(|| demangle::cpp_path(plain, MOST_NAME_BYTES));
    let Some(whole) = whole else { return plain.to_owned() };
    let mut depth = 0usize;
    let is_outside = |letter: &char| {
        depth = (depth + usize::from(*letter == '<')).saturating_sub(usize::from(*letter == '>'));
        depth == 0 && *letter != '>'
    };
    let path = String::from_iter(whole.chars().filter(is_outside));
    path.rsplit("::").find(|part| !part.is_empty()).unwrap_or_default().to_owned()
}

/// At each change from lower to upper case, and at anything but a letter.
fn split(name: &str) -> Vec<String> {
    let starts_word =
        |before: &u8, next: &u8| before.is_ascii_lowercase() && next.is_ascii_uppercase();
    let runs = name.as_bytes().split(|byte| !byte.is_ascii_alphabetic());
    let words = runs.flat_map(|run| run.chunk_by(|before, next| !starts_word(before, next)));
    words.map(|word| String::from_utf8_lossy(word).to_ascii_lowercase()).collect()
}
