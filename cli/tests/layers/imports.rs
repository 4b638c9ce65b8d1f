//! Finds the top-level modules of its own crate that a source file names.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::collections::BTreeSet;

/// `module` is the file's own path in its crate. A glob of the crate's root counts as `*`.
pub fn of(source: &str, module: &[String]) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    search(source.parse().expect("the source is Rust"), module, &mut found);
    found
}

fn search(stream: TokenStream, module: &[String], found: &mut BTreeSet<String>) {
    let tokens = Vec::from_iter(stream);
    let mut rest = &tokens[..];
    loop {
        rest = match rest {
            [] => return,
            [
                TokenTree::Ident(word),
                TokenTree::Ident(name),
                TokenTree::Group(body),
                after @ ..,
            ] if word == "mod" => {
                search(body.stream(), &[module, &[name.to_string()]].concat(), found);
                after
            }
            [TokenTree::Ident(word), next, ..]
                if (word == "crate" || word == "super") && is_sign(next, ':') =>
            {
                follow(rest, module.to_vec(), found)
            }
            [TokenTree::Group(group), after @ ..] => {
                search(group.stream(), module, found);
                after
            }
            [_, after @ ..] => after,
        }
    }
}

/// Reads one path or tree of paths, which starts from `path`. Gives the tokens after it.
fn follow<'a>(
    mut tokens: &'a [TokenTree],
    mut path: Vec<String>,
    found: &mut BTreeSet<String>,
) -> &'a [TokenTree] {
    while let [first, after @ ..] = tokens {
        match first {
            TokenTree::Ident(word) if word == "crate" => path.clear(),
            TokenTree::Ident(word) if word == "super" => _ = path.pop(),
            TokenTree::Ident(word) => path.push(word.to_string()),
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                for branch in Vec::from_iter(group.stream()).split(|it| is_sign(it, ',')) {
                    follow(branch, path.clone(), found);
                }
                return after;
            }
            _ if is_sign(first, '*') => path.push("*".into()),
            _ => break,
        }
        match after {
            [one, two, more @ ..] if is_sign(one, ':') && is_sign(two, ':') => tokens = more,
            _ => {
                tokens = after;
                break;
            }
        }
    }
    found.extend(path.into_iter().next());
    tokens
}

fn is_sign(token: &TokenTree, sign: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == sign)
}
