//! Ends each command's help with its section of `examples.txt`.

use clap::Command;

const SECTIONS: &str = include_str!("examples.txt");

fn sections() -> impl Iterator<Item = (&'static str, &'static str)> {
    SECTIONS.split("\n\n").filter_map(|section| section.strip_prefix('[')?.split_once("]\n"))
}

/// A command without a section keeps what its own options say.
pub fn attach(definition: Command) -> Command {
    attach_below(definition, "")
}

fn attach_below(mut command: Command, parents: &str) -> Command {
    let path = format!("{parents}{}", command.get_name());
    if let Some((_, text)) = sections().find(|(name, _)| *name == path) {
        let lines: Vec<String> = text.lines().map(|line| format!("  {line}")).collect();
        command = command.after_help(format!("Examples:\n{}", lines.join("\n")));
    }
    command.mut_subcommands(|command| attach_below(command, &format!("{path} ")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use clap::FromArgMatches;

    fn commands(command: &Command, parents: &str) -> Vec<(String, Command)> {
        let path = format!("{parents}{}", command.get_name());
        let below = command.get_subcommands().flat_map(|it| commands(it, &format!("{path} ")));
        below.chain([(path.clone(), command.clone())]).collect()
    }

    /// The words of each call of `auspex`, at the start of a line or in a substitution.
    fn calls(command: &Command) -> Vec<Vec<String>> {
        let help = command.get_after_long_help().or(command.get_after_help());
        let help = help.map(ToString::to_string).unwrap_or_default().replace("\\\n", "");
        let call = |line: &str| {
            let line = line.trim();
            let text = match line.starts_with("auspex ") {
                true => line,
                false => line[line.find("(auspex ")? + 1..].split(')').next()?,
            };
            let words = shlex::split(text).unwrap_or_else(|| panic!("bad quotes in {text}"));
            Some(words.into_iter().take_while(|word| !word.starts_with(['|', '>', '&'])).collect())
        };
        help.lines().filter_map(call).collect()
    }

    #[test]
    fn every_command_has_an_example_of_itself() {
        for (path, command) in commands(&crate::definition(), "") {
            let is_shown = calls(&command).iter().any(|call| call.join(" ").starts_with(&path));
            let takes_nothing = command.get_arguments().count() == 0 && !command.has_subcommands();
            assert!(is_shown || takes_nothing, "`{path}` has no example");
        }
    }

    #[test]
    fn every_example_parses() {
        for (_, command) in commands(&crate::definition(), "") {
            for call in calls(&command) {
                let matches = crate::definition().try_get_matches_from(&call);
                if let Err(error) = matches.and_then(|it| crate::Cli::from_arg_matches(&it)) {
                    panic!("{}: {error}", call.join(" "));
                }
            }
        }
    }

    #[test]
    fn every_section_belongs_to_a_command() {
        let commands = commands(&crate::definition(), "");
        for (name, _) in sections() {
            assert!(commands.iter().any(|(path, _)| path == name), "there is no `{name}`");
        }
        assert_eq!(sections().count(), SECTIONS.split("\n\n").count());
    }
}
