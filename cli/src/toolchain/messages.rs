//! Reads clang's warnings, for what it passed over and GCC would have obeyed.

use auspex_corpus::command::Invocation;

/// Of the attributes that clang ignores, those that only sway GCC's warnings or its optimiser.
const HARMLESS_ATTRIBUTES: &str = "access externally_visible noclone no_icf no_reorder nonstring \
    designated_init warn_if_not_aligned tainted_args fd_arg fd_arg_read fd_arg_write";
/// Clang's warnings that it passed over something that GCC obeys.
const PASSED_OVER: [&str; 3] =
    ["[-Wunknown-attributes]", "[-Wignored-attributes]", "[-Wignored-pragmas]"];
/// It passes over these with a warning that most builds turn off.
const GCCS_PRAGMAS: [&str; 4] =
    ["scalar_storage_order", "GCC optimize", "GCC target", "long_calls"];

/// Each of clang's messages, with the lines that quote the source and the notes that follow.
fn diagnostics(messages: &str) -> Vec<String> {
    let (mut all, mut has_head) = (vec![String::new()], false);
    for line in messages.split_inclusive('\n') {
        let is_head =
            !line.starts_with(' ') && (line.contains(": warning: ") || line.contains(": remark: "));
        let ends_all = line.trim_end().ends_with(" generated.");
        if has_head && (is_head || line.starts_with("In file included from")) || ends_all {
            all.push(String::new());
            has_head = false;
        }
        has_head |= is_head;
        all.last_mut().expect("it is never empty").push_str(line);
    }
    all
}

/// A warning that clang left out something on which the program may depend.
pub fn passed_over(messages: &str) -> Option<String> {
    diagnostics(messages).iter().find_map(|text| {
        let head = text.lines().find(|line| line.contains(": warning: "))?;
        let name = head.split('\'').nth(1).unwrap_or_default().trim_matches('_');
        let is_harmless = HARMLESS_ATTRIBUTES.split(' ').any(|it| it == name);
        let is_pragma = head.ends_with("[-Wunknown-pragmas]");
        let pragma = GCCS_PRAGMAS.iter().find(|it| is_pragma && text.contains(**it));
        let reason = head.replacen(": warning: ", ": in clang, ", 1);
        let is_attribute = PASSED_OVER.iter().any(|it| head.ends_with(it)) && !is_harmless;
        pragma.map(|it| format!("{reason}: {it}")).or(is_attribute.then_some(reason))
    })
}

/// Without the warnings that were turned on only to be read here.
pub fn shown(messages: &str, invocation: &Invocation) -> String {
    let is_own = |text: &String| {
        ["[-Wunknown-attributes]", "[-Wunknown-pragmas]"].iter().any(|it| text.contains(it))
    };
    let is_silent = |text: &String| invocation.line.has("-w") && text.contains(": warning: ");
    let is_count = |text: &String| text.trim_end().ends_with(" generated.");
    diagnostics(messages)
        .into_iter()
        .filter(|it| !is_own(it) && !is_silent(it) && !is_count(it))
        .collect()
}
