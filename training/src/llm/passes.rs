//! Lists of passes as text. Only places in the allow-list come out of a list, never its words.

use super::text::excerpt;
use anyhow::{Result, anyhow, bail, ensure};
use auspex_policy::tune::{ACTIONS, Action, Effect, LATE, Scope, Set};
use serde::Deserialize;
use serde_json::{Value, json};

const EMPTY_LIST: &str = "none";
/// These only say what kind of pass is inside their brackets.
const ADAPTORS: [&str; 3] = ["function", "loop", "loop-mssa"];

/// A list as [`schema`] has it.
#[derive(Deserialize)]
struct Object {
    steps: Vec<String>,
}

fn words(text: &str) -> Vec<&str> {
    let words = text.split(|letter: char| letter.is_whitespace() || ",()".contains(letter));
    words.filter(|word| !word.is_empty() && !ADAPTORS.contains(word)).collect()
}

/// Whether a list can give it to one function.
pub fn is_late(action: &Action) -> bool {
    // Nothing in IR says what a nudge to the register allocator would do.
    matches!(action.scope, Scope::Late | Scope::Unscored)
        && !matches!(action.effect, Effect::Nudge(_))
}

/// The passes of each late recipe.
fn recipes() -> impl Iterator<Item = (usize, Vec<&'static str>)> {
    (0..LATE).filter_map(|index| match ACTIONS[index].effect {
        Effect::Recipe(passes) => Some((index, words(passes))),
        _ => None,
    })
}

/// A pass's parameters may be left out, but not changed.
fn names_pass(word: &str, pass: &str) -> bool {
    word == pass || pass.split('<').next() == Some(word)
}

/// The action that `words` start with, and how many of them it takes.
fn leading_action(words: &[&str]) -> Option<(usize, usize)> {
    let named = ACTIONS.iter().position(|action| action.name == words[0]).map(|index| (index, 1));
    let is_spelled_out = |passes: &[&str]| {
        passes.len() <= words.len()
            && words.iter().zip(passes).all(|(word, pass)| names_pass(word, pass))
    };
    let whole = || recipes().find(|(_, passes)| is_spelled_out(passes));
    let part =
        || recipes().find(|(_, passes)| passes.iter().any(|pass| names_pass(words[0], pass)));
    named
        .or_else(|| whole().map(|(index, passes)| (index, passes.len())))
        .or_else(|| part().map(|(index, _)| (index, 1)))
}

/// One unknown word refuses the whole list. Of two rivals, the later stays.
pub fn parse(text: &str) -> Result<Set> {
    let text = text.trim().trim_matches('`').trim_end_matches('.');
    let words = words(text.strip_prefix("-passes=").unwrap_or(text).trim_matches(['"', '\'']));
    ensure!(!words.is_empty(), "the list is empty");
    let (mut set, mut rest) = (Set::default(), &words[..]);
    if matches!(rest, [word] if word.eq_ignore_ascii_case(EMPTY_LIST)) {
        return Ok(set);
    }
    while let Some(word) = rest.first() {
        let Some((index, taken)) = leading_action(rest) else {
            bail!("'{}' is not on the allow-list", excerpt(word));
        };
        (set, rest) = (set.with(index), &rest[taken..]);
    }
    Ok(set)
}

/// A server that ignores the schema may give a plain list instead.
pub fn parse_reply(text: &str) -> Result<Set> {
    if !text.starts_with('{') {
        return parse(text);
    }
    let Object { steps } = serde_json::from_str(text)
        .map_err(|why| anyhow!("the JSON is no list of steps: {}", excerpt(&why.to_string())))?;
    if steps.is_empty() { Ok(Set::default()) } else { parse(&steps.join(",")) }
}

/// Allows only lists of these actions. OpenAI's strict mode wants an object at the top, and takes no
/// `uniqueItems`, so it is the length that stops a model that repeats itself.
pub fn schema(legal: Set) -> Value {
    let names = Vec::from_iter(legal.actions().map(|action| action.name));
    let step = json!({"type": "string", "enum": names});
    json!({
        "type": "object",
        "properties": {"steps": {"type": "array", "items": step, "maxItems": names.len()}},
        "required": ["steps"],
        "additionalProperties": false,
    })
}

/// Spaced as the prompt shows it.
pub fn to_json(set: Set) -> String {
    let names = Vec::from_iter(set.actions().map(|action| format!("\"{}\"", action.name)));
    format!("{{\"steps\": [{}]}}", names.join(", "))
}

pub fn to_text(set: Set) -> String {
    if set.is_empty() { EMPTY_LIST.into() } else { set.names() }
}

pub fn within(set: Set, legal: Set) -> Set {
    set.indices().filter(|&index| legal.contains(index)).collect()
}

/// A line for each action, for a prompt.
pub fn describe(set: Set) -> String {
    let line = |action: &Action| {
        let effect = match action.effect {
            Effect::Attribute(name, value) => format!("sets the attribute {name}={value}"),
            Effect::Recipe(passes) => format!("runs {passes}"),
            Effect::Skip(passes) => format!("skips {}", passes.join(" and ")),
            Effect::Option(name, value) => format!("sets -{name}={value}"),
            Effect::SaveRestore => "saves registers through shared routines".into(),
            Effect::LevelFrequencies => "spills registers as if every block ran once".into(),
            _ => {
                unreachable!("{} is not a late action", action.name)
            }
        };
        format!("{}: {effect}\n", action.name)
    };
    set.actions().map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_late_action_is_described_and_parsed_by_its_name_and_its_passes() {
        for (index, action) in ACTIONS.iter().enumerate().filter(|(_, action)| is_late(action)) {
            let alone = Set::from_iter([index]);
            assert!(describe(alone).starts_with(action.name));
            assert_eq!(parse(&to_text(alone)).unwrap(), alone);
            assert_eq!(parse_reply(&to_json(alone)).unwrap(), alone);
            if let Effect::Recipe(passes) = action.effect {
                assert_eq!(parse(passes).unwrap(), alone);
            }
        }
    }

    #[test]
    fn lists_are_read_in_the_usual_spellings() {
        for (text, names) in [
            ("None.", ""),
            ("`no-lsr, sink\ncautious-lsr`", "sink,cautious-lsr"),
            ("-passes='function(gvn,loop-rotate,simplifycfg,licm)'", "renumber,rotate-loops,hoist"),
        ] {
            assert_eq!(parse(text).unwrap().names(), names);
        }
    }

    #[test]
    fn json_is_held_to_the_allow_list_too() {
        let names = |text| parse_reply(text).ok().map(Set::names);
        assert_eq!(names(r#"{"steps": []}"#).unwrap(), "");
        assert_eq!(names(r#"{ "steps":["sink", "licm", "sink"] }"#).unwrap(), "hoist,sink");
        for text in [r#"{"steps": ["sink; ls"]}"#, r#"{"steps": [1]}"#, r#"{"steps": ["si"#, "{}"] {
            assert_eq!(names(text), None, "{text}");
        }
    }

    #[test]
    fn one_unknown_word_refuses_the_list() {
        for text in
            ["", "sink,newgvn", "sink; ls", "sink $(ls)", "gvn<pre>", "none,sink", "-load=a.so"]
        {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
