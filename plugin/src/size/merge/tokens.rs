//! Code as a list of tokens. Code with equal tokens does the same, given the same constants.

use super::rules::Rules;
use auspex_llvm::{Attributes, Instruction, Module, Part, Reach, Symbol, Type, Value};
use auspex_policy::files::digest;

const SHARED_PREFIX: &str = "auspex.shared.";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Token<'ir> {
    /// Starts an instruction or a block, so that a list can be read in only one way.
    Start,
    Number(u64),
    Type(Type<'ir>),
    Attributes(Attributes<'ir>),
    Constant(Value<'ir>),
    /// A value or a block of the code itself, by its position.
    Local(u32),
    /// A constant that may become a parameter.
    Slot(Type<'ir>),
    /// The added parameter that a slot became.
    Parameter(usize),
    /// The function that the tokens describe.
    Itself,
}

/// Appends all of an instruction but its operands. `label` gives the token of a block.
pub fn push_operation<'ir>(
    tokens: &mut Vec<Token<'ir>>,
    instruction: Instruction<'ir>,
    rules: &Rules<'ir>,
    label: impl Fn(Value<'ir>) -> Token<'ir>,
) {
    tokens.push(Token::Start);
    instruction.parts(|part| {
        tokens.push(match part {
            Part::Number(number) => Token::Number(number),
            Part::Type(exact) => Token::Type(exact),
            Part::Layout(layout) => Token::Type(layout.without_names()),
            Part::Value(constant) if constant.is_constant() => Token::Constant(constant),
            Part::Value(block) => label(block),
        })
    });
    tokens.extend(rules.shared_attributes(instruction).map(Token::Attributes));
}

/// A name that any module gives to this code and to no other. `None` if the code refers to
/// something that other modules cannot name.
pub fn shared_name<'ir>(
    tokens: &[Token<'ir>],
    reach: Reach,
    module: Module<'ir>,
) -> Option<String> {
    let mut parts = vec![module.triple().as_bytes().to_vec(), vec![reach as u8]];
    for token in tokens {
        let (tag, text) = match *token {
            Token::Start => (b'^', Vec::new()),
            Token::Itself => (b'I', Vec::new()),
            Token::Number(number) => (b'N', number.to_le_bytes().to_vec()),
            Token::Local(position) => (b'L', position.to_le_bytes().to_vec()),
            Token::Parameter(index) => (b'P', (index as u64).to_le_bytes().to_vec()),
            Token::Type(of) => (b'T', of.text()),
            Token::Slot(of) => (b'S', of.text()),
            Token::Attributes(list) => (b'A', list.text().into_bytes()),
            Token::Constant(constant) => (b'C', constant_text(constant, module)?),
        };
        parts.push([&[tag][..], &text].concat());
    }
    let parts: Vec<&[u8]> = parts.iter().map(Vec::as_slice).collect();
    Some(format!("{SHARED_PREFIX}{}", &digest(&parts)[..32]))
}

pub fn is_shared_body(symbol: Symbol) -> bool {
    symbol.has_equivalents() && symbol.name().starts_with(SHARED_PREFIX.as_bytes())
}

fn constant_text<'ir>(constant: Value<'ir>, module: Module<'ir>) -> Option<Vec<u8>> {
    let nested = |part| Some([b"(", &constant_text(part, module)?[..], b")"].concat());
    let content = if let Some(symbol) = constant.as_symbol() {
        let name = symbol.name();
        (!symbol.is_local() && !name.is_empty()).then_some(())?;
        [format!("@{}:", name.len()).as_bytes(), name].concat()
    } else if let Some(text) = constant.number_text() {
        text
    } else if constant.is_zero() {
        b"zero".to_vec()
    } else if constant.is_undefined() {
        if constant.is_poison() { b"poison".to_vec() } else { b"undef".to_vec() }
    } else if let Some(number) = constant.as_absolute_address() {
        nested(number)?
    } else if constant.is_constant_list() {
        constant.operands().map(nested).collect::<Option<Vec<_>>>()?.concat()
    } else {
        let offset = module.offset(constant).filter(|offset| offset.terms.is_empty())?;
        [nested(offset.base)?, offset.fixed.to_string().into_bytes()].concat()
    };
    Some([constant.type_of().text(), content].join(&b' '))
}
