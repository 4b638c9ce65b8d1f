//! The text of IR and of replies.

use super::response::Reply;
use crate::table::plain;
use anyhow::{Result, ensure};

const EXCERPT_LETTERS: usize = 200;
const FENCE: &str = "```";

/// Untrusted text, made fit to print.
pub fn excerpt(text: &str) -> String {
    let start: String = text.trim().chars().take(EXCERPT_LETTERS).collect();
    plain(&start)
}

pub fn fenced(language: &str, code: &str) -> String {
    format!("{FENCE}{language}\n{code}{FENCE}")
}

impl Reply {
    /// What follows any reasoning.
    pub fn conclusion(&self) -> &str {
        self.text.rsplit("</think>").next().unwrap_or_default().trim()
    }

    /// The first fenced block, or else the whole conclusion.
    pub fn code(&self) -> Result<&str> {
        let text = self.conclusion();
        let block = text.split_once(FENCE).map(|(_, rest)| rest);
        let closed = block.and_then(|rest| rest.split_once(FENCE)).map(|(code, _)| code);
        ensure!(closed.is_some() || !self.is_cut, "the reply reached its limit of tokens");
        let code = closed
            .or(block)
            .map_or(text, |code| code.split_once('\n').map_or(code, |(_language, lines)| lines));
        ensure!(!code.trim().is_empty(), "the reply is empty");
        Ok(code.trim())
    }
}

/// IR as LLVM prints it, without comments, metadata and attribute groups. They are most of the
/// tokens of a small function, and are numbered across a module.
pub fn tidy(ir: &str) -> String {
    const DROPPED: [&str; 6] =
        ["!", "#dbg_", "attributes #", "source_filename", "target datalayout", "uselistorder"];
    let is_kept = |line: &&str| {
        !DROPPED.iter().any(|start| line.trim_start().starts_with(start))
            && !line.contains("@llvm.experimental.noalias.scope.decl(")
    };
    let lines = ir.lines().filter(is_kept).map(tidy_line);
    lines.filter(|line| !line.is_empty()).map(|line| line + "\n").collect()
}

fn tidy_line(line: &str) -> String {
    let mut parts = Vec::new();
    // A string in IR holds no quote, so every second part is a string.
    for (index, part) in line.split('"').enumerate() {
        let code = part.split_once(';').map(|(code, _)| code).filter(|_| index % 2 == 0);
        parts.push(if index % 2 == 0 {
            without_references(code.unwrap_or(part))
        } else {
            part.into()
        });
        if code.is_some() {
            break;
        }
    }
    parts.join("\"").trim_end().to_owned()
}

/// Drops `#1` and `, !name !1`.
fn without_references(code: &str) -> String {
    let is_numbered = |word: &str, sign| {
        word.strip_prefix(sign).is_some_and(|it| it.trim_end_matches(',').parse::<u32>().is_ok())
    };
    let mut kept: Vec<&str> = Vec::new();
    for word in code.split(' ') {
        if is_numbered(word, '!') {
            kept.pop();
            if let Some(last) = kept.last_mut() {
                *last = last.trim_end_matches(',');
            }
        } else if !is_numbered(word, '#') {
            kept.push(word);
        }
    }
    kept.join(" ")
}

/// For IR as LLVM prints it, where `asm` is always a word of its own.
pub fn has_assembly(ir: &str) -> bool {
    ir.split('"').step_by(2).flat_map(str::split_whitespace).any(|word| word == "asm")
}

/// The functions that tidy IR defines, in the order of their text.
pub fn definitions(ir: &str) -> Vec<&str> {
    let starts = ir.match_indices("\ndefine ").map(|(start, _)| &ir[start..]);
    let mut bodies: Vec<&str> = starts.filter_map(|rest| rest.split("\n}").next()).collect();
    bodies.sort_unstable();
    bodies
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tidying_leaves_strings_alone() {
        let ir = "; ModuleID = 'a'\n@s = constant [8 x i8] c\"a; #1 !2\"\n\n\
            define void @\"f #0\"() #0 !dbg !4 {\n1:   ; preds = %\"x\"\n    #dbg_value(i32 0, !5)\n  \
            call void @g() #2, !dbg !7, !prof !8\n}\nattributes #0 = { \"a\" }\n!4 = !{}\n";
        let tidied = "@s = constant [8 x i8] c\"a; #1 !2\"\ndefine void @\"f #0\"() {\n1:\n  call void @g()\n}\n";
        assert_eq!(tidy(ir), tidied);
    }

    #[test]
    fn code_is_found_among_prose_and_reasoning() {
        let code = |text: &str, is_cut| {
            Reply { text: text.into(), is_cut }
                .code()
                .map(str::to_owned)
                .map_err(|it| it.to_string())
        };
        for text in ["sink", "```sink```", "<think>```x```</think>So:\n```text\nsink\n```\nDone."] {
            assert_eq!(code(text, false).unwrap(), "sink");
        }
        assert_eq!(code("```\nsink\n``` because", true).unwrap(), "sink");
        assert!(code("```\nsink", true).unwrap_err().contains("limit"));
        assert!(code(" ", false).unwrap_err().contains("empty"));
    }
}
