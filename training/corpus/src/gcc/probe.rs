//! Finds which of GCC's options clang obeys, by trying them on an empty file.

use super::Question;
use super::abi::Macros;
use super::answers::header_folders;
use crate::llvm_tool;
use anyhow::{Context, Result, bail};
use std::path::PathBuf;
use std::process::Command;

/// The warnings with which clang passes over an option.
const IGNORING: [&str; 4] =
    ["is not supported", "argument unused", "ignoring '", "unknown argument"];

pub struct Probed {
    pub accepted: Vec<String>,
    pub rejected: Vec<String>,
    pub macros: Macros,
    /// Clang's own `stddef.h` and the like.
    pub own_headers: PathBuf,
}

/// The first option is the target.
pub fn run(question: &Question, mut accepted: Vec<String>) -> Result<Probed> {
    let (clang, mut rejected) = (llvm_tool("clang")?, Vec::new());
    loop {
        let mut command = Command::new(&clang);
        command.current_dir(&question.directory).arg("-nostdlibinc").args(&accepted);
        let reply = question.put_to(&mut command)?;
        let complaints = Vec::from_iter(reply.messages.lines().filter(|line| is_complaint(line)));
        let is_named = |option: &mut String| complaints.iter().any(|line| names(line, option));
        let named = Vec::from_iter(accepted.extract_if(1.., is_named));
        // An option that was ignored had no part in the answer.
        if reply.succeeded {
            let own_headers = header_folders(&reply.messages).last();
            return Ok(Probed {
                accepted,
                rejected: [rejected, named].concat(),
                macros: Macros::parse(&reply.output),
                own_headers: own_headers.context("clang has no headers of its own")?,
            });
        }
        if named.is_empty() {
            bail!("{}", complaints.first().unwrap_or(&"clang fails on an empty file"));
        }
        rejected.extend(named);
    }
}

fn is_complaint(line: &str) -> bool {
    let is_ignoring = line.contains("warning: ") && IGNORING.iter().any(|it| line.contains(it));
    !line.starts_with(' ') && (line.contains("error: ") || is_ignoring)
}

/// Clang quotes a whole option, its name up to `=`, or only its value. What follows `;` is a hint.
fn names(complaint: &str, option: &str) -> bool {
    let complaint = complaint.split("; ").next().unwrap_or_default();
    let quoted = Vec::from_iter(complaint.split('\'').skip(1).step_by(2));
    let is_about_a_value = !quoted.iter().any(|it| it.starts_with('-'));
    quoted.iter().any(|&text| {
        text == option
            || text.ends_with('=') && option.starts_with(text)
            || is_about_a_value && option.split_once('=').is_some_and(|(_, value)| value == text)
    })
}

#[cfg(test)]
mod tests {
    use super::names;

    #[test]
    fn a_complaint_names_only_its_own_option() {
        let options = ["-mabi=x", "-mcpu=y", "-fa", "-fb"];
        for (complaint, named) in [
            ("error: unknown target ABI 'x'", "-mabi=x"),
            ("error: unsupported argument 'x' to option '-mcpu='", "-mcpu=y"),
            ("error: unknown argument '-fa'; did you mean '-fb'?", "-fa"),
        ] {
            assert_eq!(Vec::from_iter(options.iter().filter(|it| names(complaint, it))), [&named]);
        }
    }
}
