//! A manifest as a C header, for a program's host code.

use super::advice::{Entry, FORMAT, GroupRule, Manifest};
use super::kept::Kept;
use super::rule::{Device, Rule, UNKNOWN_GROUP};

const PARAMETERS: &str = "unsigned long long bytes, unsigned long long group";

fn string_literal(text: &str) -> String {
    let spell = |byte: u8| match byte {
        _ if byte.is_ascii_alphanumeric() || b"_#. ".contains(&byte) => {
            char::from(byte).to_string()
        }
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(spell).collect::<String>())
}

/// True where the rule says GPU.
fn condition(rule: &Rule) -> String {
    let lows = std::iter::once(None).chain(rule.crossovers.iter().map(Some));
    let highs = rule.crossovers.iter().map(Some).chain([None]);
    let ranges = lows.zip(highs).skip((rule.first == Device::Cpu).into()).step_by(2);
    let test = |range| match range {
        (None, None) => "1".to_owned(),
        (None, Some(high)) => format!("bytes < {high}u"),
        (Some(low), None) => format!("bytes >= {low}u"),
        (Some(low), Some(high)) => format!("bytes >= {low}u && bytes < {high}u"),
    };
    ranges.map(test).reduce(|left, right| format!("{left} || {right}")).unwrap_or("0".into())
}

impl Manifest {
    pub fn to_header(&self) -> String {
        let (version, lookup, model) = (self.version, &self.lookup, self.model.description());
        let guard = format!("{}_H", lookup.to_uppercase());
        let predicates: String = self.kernels.iter().map(Entry::definition).collect();
        let case = |Entry { name, predicate, .. }: &Entry| {
            let name = string_literal(name);
            format!("  if (auspex_same_name(kernel, {name})) return {predicate}(bytes, group);\n")
        };
        let cases: String = self.kernels.iter().map(case).collect();
        format!(
            "/* {FORMAT} version {version}, by {model}. Do not edit.
   Each function gives 1 for the GPU and 0 for the CPU. `bytes` counts the copies to the device and
   back. `group` is the work-items in a work-group, or 0 if the runtime chooses. */
#ifndef {guard}
#define {guard}

#ifndef AUSPEX_SAME_NAME
#define AUSPEX_SAME_NAME
static inline int auspex_same_name(const char *left, const char *right) {{
  for (; *left && *left == *right; left++) right++;
  return *left == *right;
}}
#endif
{predicates}
/* -1 for a name that is not known here. */
static inline int {lookup}(const char *kernel, {PARAMETERS}) {{
{cases}  return -1;
}}

#endif
"
        )
    }
}

impl Entry {
    fn definition(&self) -> String {
        let mut body = format!("  (void)bytes;\n  if (group == 0) group = {UNKNOWN_GROUP};\n");
        for (index, GroupRule { rule, .. }) in self.rules.iter().enumerate() {
            let next = self.rules.get(index + 1);
            let test = next.map(|next| format!("if (group < {}) ", next.group_from));
            body += &format!("  {}return {};\n", test.unwrap_or_default(), condition(rule));
        }
        let note = match self.kept {
            Kept::NONE => String::new(),
            kept => format!(
                "/* Count all of its data in `bytes`. {kept} is taken to be on the device. */\n"
            ),
        };
        format!("\n{note}static inline int {}({PARAMETERS}) {{\n{body}}}\n", self.predicate)
    }
}
