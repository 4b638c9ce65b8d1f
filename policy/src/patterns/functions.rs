//! The patterns of `AUSPEX_EXCLUDE`.

use crate::demangle;
use crate::lists::{self, QUOTES, SEPARATORS};
use anyhow::{Result, bail, ensure};
use cpp_demangle::DemangleOptions;
use wildmatch::WildMatch;

/// Words that go on a conversion operator's type, or on a signature, and start no pattern.
const TYPES: [&str; 5] = ["char", "short", "int", "long", "double"];
const QUALIFIERS: [&str; 5] = ["const", "volatile", "noexcept", "&", "&&"];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Functions {
    patterns: Vec<WildMatch>,
    /// Of `name(...)`, the name: a C function's symbol has no parameters.
    plain_names: Vec<String>,
}

impl Functions {
    pub fn parse(list: &str) -> Result<Functions> {
        let mut patterns = Vec::new();
        for item in split_outside_brackets(&lists::visible(list)?, |it| SEPARATORS.contains(&it))? {
            let own = patterns_in(&item)?;
            own.iter().try_for_each(|pattern| check(pattern))?;
            // It may also be one signature, with its return type.
            patterns.extend((own.len() > 1 && item.contains('(')).then(|| without_spaces(&item)));
            patterns.extend(own);
        }
        let name = |pattern: &String| Some(pattern.split_once('(')?.0.trim_matches('*').to_owned());
        Ok(Functions {
            plain_names: patterns.iter().filter_map(name).collect(),
            patterns: patterns.iter().map(|pattern| WildMatch::new(pattern)).collect(),
        })
    }

    pub fn matches(&self, symbol: &str) -> bool {
        let is_named = |name: &str| self.patterns.iter().any(|pattern| pattern.matches(name));
        let is_plain = |name: &str| self.plain_names.iter().any(|plain| plain == name);
        // Passes and linkers name a part or a copy of a function by adding to its name after a dot.
        let stems = symbol.match_indices('.').map(|(dot, _)| &symbol[..dot]);
        let mut names = stems.chain([symbol]).filter(|name| !name.is_empty());
        !self.patterns.is_empty()
            && names.any(|name| {
                is_named(name) || is_plain(name) || spellings(name).iter().any(|it| is_named(it))
            })
    }
}

fn split_outside_brackets(text: &str, is_gap: impl Fn(char) -> bool) -> Result<Vec<String>> {
    let (mut parts, mut part, mut depth) = (Vec::new(), String::new(), 0);
    for (letter, depth_after) in nesting(text) {
        depth = depth_after;
        match depth == 0 && is_gap(letter) {
            true => parts.push(std::mem::take(&mut part)),
            false => part.push(letter),
        }
    }
    ensure!(depth == 0, "'{}' leaves a bracket open; close it, or write ? for it", part.trim());
    parts.push(part);
    Ok(parts)
}

/// Spaces separate patterns, except where C++ has them within a name.
fn patterns_in(item: &str) -> Result<Vec<String>> {
    let words = split_outside_brackets(item, char::is_whitespace)?;
    let mut patterns: Vec<String> = Vec::new();
    for word in words.iter().filter(|word| !word.is_empty()) {
        match patterns.last_mut().filter(|pattern| goes_on(pattern, word)) {
            Some(pattern) => *pattern += word,
            None => patterns.push(word.clone()),
        }
    }
    // As in `char * name`, where it must not stand for every function.
    let is_alone = patterns.len() == 1;
    let patterns = patterns.iter().map(|it| it.trim_matches(QUOTES).trim_start_matches("::"));
    let patterns = patterns.map(without_spaces);
    Ok(patterns.filter(|it| !it.is_empty() && (is_alone || !is_pointer(it))).collect())
}

fn is_pointer(word: &str) -> bool {
    word.chars().all(|letter| matches!(letter, '*' | '&'))
}

fn goes_on(pattern: &str, word: &str) -> bool {
    let operator = operator_name(pattern);
    let lacks_its_end = pattern.ends_with("::") || matches!(operator, Some("" | "\"\""));
    // Not `(anonymous namespace)::name` or Rust's `<T as Trait>::name`.
    let is_suffix =
        word.starts_with(['(', '<', '[']) && !word.contains(")::") && !word.contains(" as ");
    let stem = word.split(['(', '*']).next().unwrap_or(word).trim_matches(QUOTES);
    let is_type = TYPES.contains(&stem) || is_pointer(word.split('(').next().unwrap_or(word));
    let is_rest = match pattern.contains(')') {
        true => QUALIFIERS.contains(&stem),
        false => operator.is_some() && (is_type || QUALIFIERS.contains(&stem)),
    };
    lacks_its_end || word.starts_with("::") || is_suffix || is_rest
}

/// What follows the keyword `operator`.
fn operator_name(pattern: &str) -> Option<&str> {
    let (before, after) = pattern.rsplit_once("operator")?;
    (!before.ends_with(|it: char| it.is_alphanumeric() || it == '_')).then_some(after)
}

/// Refuses the syntax of other tools, with which a pattern would match nothing.
fn check(pattern: &str) -> Result<()> {
    let outside = bare(pattern).replace("::", "");
    let name = outside.split("operator").next().unwrap_or_default();
    let is_file = name.contains('/') || [".c", ".cc", ".cpp"].iter().any(|it| name.ends_with(it));
    ensure!(!is_file, "'{pattern}' is a file; AUSPEX_EXCLUDE_FILES takes those");
    let first = pattern.chars().next().filter(|it| "@[{".contains(*it));
    let stray = name.chars().find(|it| "|^\\:!%=\u{fffd}".contains(*it) || QUOTES.contains(it));
    let has_own_brackets =
        ["(", "<", "[abi:", "-[", "+[", "operator"].iter().any(|it| pattern.contains(it));
    let is_class = pattern.contains('[') && !has_own_brackets;
    let is_regex = pattern.starts_with(".*") || pattern.contains("_.*") || pattern.contains(":.*");
    let is_set = name.ends_with('}') && !name.contains(['{', '#']);
    let others = [(is_class, '['), (is_regex, '.'), (is_set, '}')];
    if let Some(letter) = first.or(stray).or(others.iter().find(|it| it.0).map(|it| it.1)) {
        bail!(
            "in '{pattern}', {letter} has no meaning: only * and ? have; \
             put commas between patterns, and write ? for a letter like it in a name"
        );
    }
    Ok(())
}

/// Demanglers disagree about them.
fn without_spaces(text: &str) -> String {
    text.split_whitespace().collect()
}

/// Each letter, with the brackets that are open after it. The name of an operator holds none.
fn nesting(text: &str) -> impl Iterator<Item = (char, usize)> {
    const OPERATORS: [&str; 8] = ["<=>", "<<", ">>", "->", "()", "[]", "<", ">"];
    let (mut depth, mut operator_end) = (0_usize, 0);
    text.char_indices().map(move |(at, letter)| {
        if at >= operator_end && text[..at].trim_end().ends_with("operator") {
            let name = OPERATORS.iter().find(|name| text[at..].starts_with(**name));
            operator_end = at + name.map_or(0, |name| name.len());
        }
        match letter {
            _ if at < operator_end => {}
            '<' | '(' | '[' => depth += 1,
            '>' | ')' | ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        (letter, depth)
    })
}

/// As a programmer would write the name, or `None` if it is not mangled.
pub fn demangled(symbol: &str) -> Option<String> {
    demangled_with(symbol, DemangleOptions::new())
}

/// A readable pattern for this function, which outlives the hashes in a mangled name.
pub fn pattern_for(symbol: &str) -> String {
    let name = demangled_with(symbol, DemangleOptions::new().no_return_type().no_params());
    let is_usable = |name: &String| Functions::parse(name).is_ok_and(|it| it.matches(symbol));
    let is_special = |letter: char| !letter.is_alphanumeric() && !"_$.".contains(letter);
    let spelt = Some(symbol.replace(is_special, "?")).filter(is_usable);
    name.filter(is_usable)
        .or(spelt)
        .unwrap_or_else(|| symbol.replace(|it: char| is_special(it) || it == '.', "?"))
}

fn demangled_with(symbol: &str, options: DemangleOptions) -> Option<String> {
    demangle::rust(symbol).or_else(|| demangle::cpp_with(symbol, options, usize::MAX))
}

/// Such as `int ns::max<int>(int, int)`, the same without `int`, `ns::max<int>` and `ns::max`.
fn spellings(symbol: &str) -> Vec<String> {
    let whole = DemangleOptions::new();
    let forms = [whole, whole.no_return_type(), whole.no_return_type().no_params()];
    let names = forms.into_iter().map_while(|options| demangled_with(symbol, options));
    let mut names: Vec<String> = names.map(|name| without_spaces(&name)).collect();
    names.extend(names.last().map(|name| bare(name)));
    names
}

/// Without template arguments, ABI tags and anonymous namespaces.
fn bare(name: &str) -> String {
    let name = name.replace("(anonymousnamespace)::", "");
    let (mut result, mut before) = (String::new(), 0);
    for (letter, depth) in nesting(&name) {
        result.extend(((before, depth) == (0, 0)).then_some(letter));
        before = depth;
    }
    // Rust writes `::<T>`.
    result.trim_end_matches(':').replace("::::", "::")
}

#[cfg(test)]
mod tests {
    use super::*;

    const MAX: &str = "_ZN2ns3maxIiEET_S1_S1_";

    fn excludes(list: &str, symbol: &str) -> bool {
        Functions::parse(list).unwrap().matches(symbol)
    }

    #[test]
    fn a_function_is_named_in_any_of_its_spellings() {
        for (list, symbol) in [
            ("other, crc_*", "crc_table"),
            ("other\r\ncrc3?\r\n", "crc32"),
            ("walk", "walk.llvm.1234"),
            ("main", "main.omp_outlined.2"),
            (MAX, MAX),
            ("ns::max", MAX),
            ("ns::max<int>", MAX),
            ("a, ns::max<int>(int,int), b", MAX),
            ("int ns::max<int>(int, int)", MAX),
            ("ns::*", MAX),
            ("ns::max", "_ZN2ns3maxIiEET_S1_S1_.7"),
            ("hidden", "_ZN12_GLOBAL__N_16hiddenEv"),
            ("name", "_Z4nameB5cxx11v"),
            ("Box::get", "_ZNK3BoxIiE3getEv"),
            ("Box::operator()", "_ZN3BoxIiEclEv"),
            ("Box::operator<<, x", "_ZN3BoxIiElsEi"),
            ("Box::operator->, x", "_ZN3BoxIiEptEv"),
            ("app::parse", "_ZN3app5parse17h0123456789abcdefE"),
            ("app::parse", "_RINvCs1234_3app5parsehEB2_"),
        ] {
            assert!(excludes(list, symbol), "{list} and {symbol}: {:?}", spellings(symbol));
        }
    }

    #[test]
    fn a_suggested_pattern_is_readable() {
        let symbols = ["crc32", MAX, "_RNvCs32gj3y4fnmh_4main6helper", "_ZN3BoxcmEi"];
        let patterns = ["crc32", "ns::max<int>", "main::helper", "_ZN3BoxcmEi"];
        assert_eq!(symbols.map(pattern_for), patterns);
    }

    #[test]
    fn a_pattern_matches_whole_names() {
        for (list, symbol) in
            [("crc", "crc32"), ("max", MAX), ("ns::max<long>", MAX), ("int", "i"), (",", "f")]
        {
            assert!(!excludes(list, symbol), "{list} and {symbol}");
        }
        assert!(Functions::parse("f(int, g").unwrap_err().to_string().contains("'f(int, g'"));
    }

    #[test]
    fn a_list_is_read_however_it_is_separated() {
        for list in [
            "\u{feff}f\r\ng\r\n",
            "f\rg",
            "f g",
            "f\tg",
            "f\u{a0}g",
            "f;g",
            "\"f,g\"",
            "'f' 'g'",
            "“f”, “g”",
            "f() g()",
            "void f(int cycles); char * g(void);",
            "operator new f ns::max<int, long> g",
        ] {
            assert!(excludes(list, "f") && excludes(list, "g"), "{list:?}");
            assert!(!["fg", "h", "new"].iter().any(|other| excludes(list, other)), "{list:?}");
        }
    }

    #[test]
    fn a_space_within_a_name_separates_nothing() {
        for (list, symbol) in [
            ("operator new", "_Znwm"),
            ("f operator new[] g", "_Znam"),
            ("'operator delete(void *)'", "_ZdlPv"),
            ("Box::operator << f", "_ZN3BoxIiElsEi"),
            ("Box::operator unsigned int", "_ZN3BoxcvjEv"),
            ("Box::operator char const *() const", "_ZNK3BoxcvPKcEv"),
            ("f Box<int>::get() const g", "_ZNK3BoxIiE3getEv"),
            ("ns :: max <int> (int, int)", MAX),
            ("f (anonymous namespace)::hidden()", "_ZN12_GLOBAL__N_16hiddenEv"),
            ("name[abi:cxx11]()", "_Z4nameB5cxx11v"),
            ("unsigned int work(int)", "_Z4worki"),
        ] {
            assert!(excludes(list, symbol), "{list} and {symbol}: {:?}", spellings(symbol));
            assert!(!excludes(list, "other"), "{list}");
        }
    }

    #[test]
    fn the_syntax_of_other_tools_is_refused() {
        for list in
            ["f|g", "f:g", "^f", "crc_.*", "isr[0-9]", "crc_{a,b}", "[\"f\"]", "@list", "src/a.c"]
        {
            assert!(Functions::parse(list).is_err(), "{list}");
        }
        for symbol in ["-[Box get:]", "a|b c", "start.c", "f(x"] {
            assert!(excludes(&pattern_for(symbol), symbol), "{symbol}");
        }
    }
}
