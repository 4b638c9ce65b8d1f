//! Sets of a tool's options, and command lines without them.

/// A set of options, by how each is spelled.
pub struct Options {
    pub alone: &'static [&'static str],
    pub with_next: &'static [&'static str],
    pub by_prefix: &'static [&'static str],
}

/// Is shown a tool's arguments one by one, and drops the options of a set with their values.
pub struct Filter {
    options: &'static Options,
    awaits_value: bool,
}

impl Filter {
    pub fn new(options: &'static Options) -> Filter {
        Filter { options, awaits_value: false }
    }

    pub fn keeps(&mut self, word: &str) -> bool {
        if std::mem::take(&mut self.awaits_value) {
            return false;
        }
        let Options { alone, with_next, by_prefix } = self.options;
        self.awaits_value = with_next.contains(&word);
        let has_prefix = by_prefix.iter().any(|prefix| word.starts_with(prefix));
        !(self.awaits_value || has_prefix || alone.contains(&word))
    }
}
