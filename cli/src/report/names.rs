//! Symbols as people write them.

use auspex_policy::demangle;

/// Substitutions let a short symbol stand for a name of any length.
const MAX_NAME_BYTES: usize = 4096;

/// Anything that is not a whole C++ or Rust symbol comes back as it is.
pub fn demangle(symbol: &str) -> String {
    demangle::rust(symbol).or_else(|| cpp(symbol)).unwrap_or_else(|| symbol.to_owned())
}

fn cpp(symbol: &str) -> Option<String> {
    // Such as `.outlined.3`, or the `#0` of a region.
    let (mangled, suffix) = symbol.split_at(symbol.find(['.', '#']).unwrap_or(symbol.len()));
    Some(demangle::cpp(mangled, MAX_NAME_BYTES)? + suffix)
        .filter(|name| name.len() <= MAX_NAME_BYTES)
}

/// Demangles each symbol in a sentence.
pub fn demangle_within(text: &str) -> String {
    let ends_word = |letter: char| !letter.is_ascii_alphanumeric() && !"_$".contains(letter);
    let piece = |piece: &str| {
        let word = piece.trim_end_matches(ends_word);
        demangle(word) + &piece[word.len()..]
    };
    text.split_inclusive(ends_word).map(piece).collect()
}

/// With `<…>` for each list of template arguments, unless an operator unbalances the brackets.
pub fn without_templates(name: &str) -> String {
    let (mut kept, mut depth) = (String::new(), 0);
    for letter in name.chars() {
        match (letter, depth) {
            ('<', 0) => kept += "<…>",
            (_, 0) => kept.push(letter),
            _ => {}
        }
        depth = (depth + i32::from(letter == '<') - i32::from(letter == '>')).max(0);
    }
    // Rust writes the type of a trait's method in brackets, and that is most of its name.
    if depth == 0 && !name.starts_with('<') { kept } else { name.to_owned() }
}

/// Whether an outliner or a merge made it of code that other functions had.
pub fn is_shared(symbol: &str) -> bool {
    let starts = ["OUTLINED_FUNCTION_", "auspex.fragment", "auspex.save_restore", "auspex.shared."];
    starts.iter().any(|start| symbol.starts_with(start))
        || symbol.split('.').skip(1).any(|part| ["outlined", "merged"].contains(&part))
}

/// Whether it is no function by the calling convention, but a piece of its caller.
pub fn runs_in_callers_frame(symbol: &str) -> bool {
    let starts = [
        "OUTLINED_FUNCTION_",
        "auspex.fragment",
        "auspex.save_restore",
        "__riscv_save_",
        "__riscv_restore_",
    ];
    starts.iter().any(|start| symbol.starts_with(start))
}

/// Without what GCC or LLVM adds to the name of a clone, a part, or a namesake under LTO.
pub fn whole_name(mut symbol: &str) -> &str {
    const ADDED: &str =
        "constprop isra part cold lto_priv localalias specialized llvm __uniq argprom argelim";
    let is_added =
        |part: &str| part.parse::<u128>().is_ok() || ADDED.split(' ').any(|it| it == part);
    while let Some((start, _)) =
        symbol.rsplit_once('.').filter(|it| !it.0.is_empty() && is_added(it.1))
    {
        symbol = start;
    }
    symbol
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_symbols_are_demangled() {
        for (symbol, name) in [
            ("_ZN5shape4areaEi", "shape::area(int)"),
            ("_Z4stepv.outlined.3", "step().outlined.3"),
            ("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"),
            ("_RNvCs1234_5crate4main", "crate::main"),
            ("f", "f"),
            ("_Z", "_Z"),
            ("_Reset", "_Reset"),
        ] {
            assert_eq!(demangle(symbol), name);
        }
        assert_eq!(demangle_within("region '_Z4stepv#0': é"), "region 'step()#0': é");
    }

    #[test]
    fn clones_and_parts_have_their_functions_name() {
        for symbol in ["f", "f.12", "f.constprop.0.isra.0", "f.part.0.cold", "f.lto_priv.1"] {
            assert_eq!(whole_name(symbol), "f");
        }
        assert_eq!(whole_name("f.omp_outlined.2"), "f.omp_outlined");
    }

    #[test]
    fn template_arguments_can_be_left_out() {
        assert_eq!(without_templates("a<b<c>, d>::operator->(e<f>)"), "a<…>::operator->(e<…>)");
        for name in ["a<b>::operator<(c)", "<a as b>::c"] {
            assert_eq!(without_templates(name), name);
        }
    }

    #[test]
    fn a_name_that_doubles_at_each_level_stays_mangled() {
        let level = |earlier: u32| {
            let earlier = char::from_digit(earlier, 36).unwrap().to_ascii_uppercase();
            format!("S_IS{earlier}_S{earlier}_E")
        };
        let symbol = |levels| format!("_Z1f1PIiiE{}", (0..levels).map(level).collect::<String>());
        assert_eq!(demangle(&symbol(1)), "f(P<int, int>, P<P<int, int>, P<int, int> >)");
        assert_eq!(demangle(&symbol(35)), symbol(35));
    }
}
