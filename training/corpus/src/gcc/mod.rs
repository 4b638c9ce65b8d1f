//! Makes clang stand in for a cross GCC.
//!
//! GCC is asked what it makes of the command's options: its specs, defaults, headers and macros.
//! Clang is then tried with the same, less whatever it rejects, and the two sets of predefined
//! macros are compared. So an ABI that differs is seen, and not assumed away.

mod abi;
mod answers;
mod flags;
mod probe;

use crate::command::{Argument, Invocation, Language, Line, Tool, Translation};
use crate::memo::Memo;
use answers::Answers;
use anyhow::{Result, anyhow};
use flags::Kind;
use std::path::PathBuf;

/// GCC 12 only warns of these.
const LENIENCE: [&str; 5] = [
    "-Qunused-arguments",
    "-Wno-unknown-warning-option",
    "-Wno-error=int-conversion",
    "-Wno-error=incompatible-pointer-types",
    "-Wno-error=incompatible-function-pointer-types",
];

/// What many commands of a build have in common.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Question {
    tool: Tool,
    directory: PathBuf,
    language: Language,
    /// The options that shape code.
    options: Vec<Argument>,
}

#[derive(Clone)]
struct Dialect {
    common: Translation,
    /// They follow the user's own folders.
    headers: Vec<String>,
}

#[derive(Default)]
pub struct Dialects(Memo<Question, Result<Dialect, String>>);

impl Dialects {
    pub fn translate(&self, invocation: &Invocation, triple: &str) -> Result<Translation> {
        let (mut options, mut passed, mut dropped) = (Vec::new(), Vec::new(), Vec::new());
        for argument in &invocation.line.0 {
            match flags::kind(argument) {
                Kind::Code => options.push(argument.clone()),
                Kind::Passed => passed.extend(argument.words.clone()),
                Kind::Dropped => dropped.push(argument.words.join(" ")),
                Kind::ForTheLink => {}
            }
        }
        let (tool, directory) = (invocation.tool.clone(), invocation.directory.clone());
        let language = invocation.language().unwrap_or(Language::C);
        let question = Question { tool, directory, language, options };
        let work = || question.dialect(triple).map_err(|error| format!("{error:#}"));
        let Dialect { mut common, headers } =
            self.0.get(question.clone(), work).map_err(|reason| anyhow!(reason))?;
        common
            .arguments
            .extend(passed.into_iter().chain(LENIENCE.map(String::from)).chain(headers));
        common.changes.dropped.extend(dropped);
        Ok(common)
    }
}

impl Question {
    fn dialect(&self, triple: &str) -> Result<Dialect> {
        let (triple, mut common) = (flags::clang_triple(triple), Translation::default());
        let answers = Answers::ask(self)
            .map_err(|it| common.changes.objections.insert(format!("{it:#}")))
            .ok();
        let own = Line(self.options.clone());
        let mut given = answers.as_ref().map_or(Vec::new(), |it| it.added_to(&own));
        given.extend(own.0.iter().filter(|it| !flags::is_for_the_driver(it)).cloned());

        let mut tried = vec![format!("--target={triple}")];
        tried.extend(abi::defaults(&triple, &own, self.language, answers.as_ref()));
        tried.extend(given.iter().filter_map(|it| flags::unit_of(it.first())).map(String::from));
        let mut lacking = Vec::new();
        for option in given.iter().map(|argument| argument.words.join("=")) {
            match flags::for_clang(&option, &triple) {
                Some(words) if words.is_empty() => lacking.push(option),
                Some(words) => {
                    common.changes.replaced.insert(option, words.join(" "));
                    tried.extend(words);
                }
                None => tried.push(option),
            }
        }
        tried.extend(answers.iter().flat_map(|answers| abi::choices(&answers.macros)));
        let probed = probe::run(self, tried)?;
        lacking.extend(probed.rejected);

        let optimisers = std::cell::LazyCell::new(|| answers::optimiser_options(self));
        for option in lacking.iter().filter(|it| !flags::is_harmless(it, || &optimisers)) {
            common
                .changes
                .objections
                .insert(format!("clang lacks {option}, which may change what code does"));
        }
        common.changes.dropped.extend(lacking);
        common.arguments = probed.accepted;
        let Some(answers) = answers else { return Ok(Dialect { common, headers: Vec::new() }) };
        common.changes.objections.extend(abi::differences(&answers.macros, &probed.macros));
        common.arguments.extend(abi::integer_types(&answers.macros, &probed.macros));
        common.arguments.extend(abi::without_other_types(&answers.macros, &probed.macros));
        Ok(Dialect { common, headers: answers.headers_for_clang(&probed.own_headers) })
    }
}
