//! The comment that says how to run a kernel at any size `n`:
//!
//!     // auspex launch: saxpy[n](float 2, in float[n], inout float[n])

use super::expression::{Expression, Function, Scope, Tokens};
use anyhow::{Context, Result, ensure};
use auspex_policy::device::{Kept, UNKNOWN_GROUP};
use auspex_policy::random::Random;

pub const MARKER: &str = "auspex launch:";
/// Random integers stay below this, so that every type holds them.
const INTEGER_BOUND: f64 = 128.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Value,
    In,
    Out,
    InOut,
    Local,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Element {
    pub bytes: usize,
    pub is_real: bool,
}

pub struct Argument {
    pub role: Role,
    pub element: Element,
    count: Expression,
    contents: Expression,
}

pub struct Launch {
    pub kernel: String,
    global: Vec<Expression>,
    pub arguments: Vec<Argument>,
}

/// A launch at one size and one work-group size.
pub struct Run<'a> {
    pub launch: &'a Launch,
    pub size: u64,
    /// 0 leaves it to the driver.
    pub group: u64,
    /// Of each buffer, on every device.
    pub kept: Kept,
    pub global: Vec<u64>,
    /// The elements of each argument.
    pub counts: Vec<u64>,
}

impl Role {
    pub const NAMED: [(&str, Role); 4] =
        [("in", Role::In), ("out", Role::Out), ("inout", Role::InOut), ("local", Role::Local)];

    fn copies(self) -> u64 {
        match self {
            Role::Value | Role::Local => 0,
            Role::In | Role::Out => 1,
            Role::InOut => 2,
        }
    }
}

impl Element {
    fn named(name: &str) -> Option<Element> {
        let (bytes, is_real) = match name {
            "char" | "uchar" => (1, false),
            "short" | "ushort" => (2, false),
            "int" | "uint" => (4, false),
            "long" | "ulong" => (8, false),
            "float" => (4, true),
            "double" => (8, true),
            _ => return None,
        };
        Some(Element { bytes, is_real })
    }

    fn append(self, value: f64, to: &mut Vec<u8>) {
        match (self.is_real, self.bytes) {
            (true, 4) => to.extend((value as f32).to_le_bytes()),
            (true, _) => to.extend(value.to_le_bytes()),
            (false, bytes) => to.extend(&(value as i64).to_le_bytes()[..bytes]),
        }
    }

    pub fn read(self, bytes: &[u8]) -> f64 {
        let mut padded = [0; 8];
        padded[..self.bytes].copy_from_slice(bytes);
        let bits = u64::from_le_bytes(padded);
        match (self.is_real, self.bytes) {
            (true, 4) => f32::from_bits(bits as u32).into(),
            (true, _) => f64::from_bits(bits),
            (false, _) => bits as f64,
        }
    }
}

impl Argument {
    fn parse(tokens: &mut Tokens) -> Result<Argument> {
        let named = Role::NAMED.into_iter().find(|(name, _)| tokens.skip(name));
        let role = named.map_or(Role::Value, |(_, role)| role);
        let name = tokens.take("a type")?;
        let element = Element::named(name).with_context(|| {
            format!("'{name}' is no scalar type of OpenCL C; n of float4 are float[4 * n]")
        })?;
        if role == Role::Value {
            ensure!(!tokens.skip("["), "a buffer needs in, out, inout or local before its type");
            let (count, contents) = (Expression::Number(1.0), Expression::parse(tokens)?);
            return Ok(Argument { role, element, count, contents });
        }
        tokens.expect("[")?;
        let count = Expression::parse(tokens)?;
        tokens.expect("]")?;
        let bound = Expression::Number(if element.is_real { 1.0 } else { INTEGER_BOUND });
        let contents = match role {
            Role::In | Role::InOut if tokens.skip("=") => Expression::parse(tokens)?,
            Role::In | Role::InOut => Expression::Call(Function::Random, Box::new(bound)),
            _ => Expression::Number(0.0),
        };
        Ok(Argument { role, element, count, contents })
    }
}

impl Launch {
    /// What follows the last parenthesis is ignored.
    pub fn parse(text: &str) -> Result<Launch> {
        let tokens = &mut Tokens::new(text)?;
        let kernel = tokens.take("a kernel's name")?.to_owned();
        tokens.expect("[")?;
        let global = tokens.list("]", Expression::parse)?;
        ensure!((1..=3).contains(&global.len()), "a global size has one to three dimensions");
        tokens.expect("(")?;
        Ok(Launch { kernel, global, arguments: tokens.list(")", Argument::parse)? })
    }

    /// Each goes on over the `//` comments that follow it.
    pub fn all_in(source: &str) -> Result<Vec<Launch>> {
        let lines: Vec<&str> = source.lines().collect();
        let starts =
            lines.iter().enumerate().filter_map(|(at, line)| Some((at, line.split_once(MARKER)?)));
        let parse = |(at, (_, first)): (usize, (&str, &str))| {
            let comments = lines[at + 1..].iter().map_while(|line| line.trim().strip_prefix("//"));
            let text = comments.fold(first.to_owned(), |text, more| format!("{text} {more}"));
            Launch::parse(&text).with_context(|| format!("the launch on line {}", at + 1))
        };
        starts.map(parse).collect()
    }

    /// Deals the factors of a work-group size to the dimensions in turn: 64 is 8 by 8.
    pub fn sides(&self, group: u64) -> Vec<u64> {
        let mut sides = vec![1; self.global.len()];
        let mut rest = group;
        for turn in (0..sides.len()).cycle() {
            let Some(factor) = (2..=rest).find(|&factor| rest.is_multiple_of(factor)) else {
                break;
            };
            sides[turn] *= factor;
            rest /= factor;
        }
        sides
    }

    pub fn at(&self, size: u64, group: u64) -> Result<Run<'_>> {
        let amount = |expression: &Expression| {
            let value = expression.value(&mut scope(size, group, 0));
            ensure!(value >= 1.0, "at n = {size} and group = {group}, a size is {value}");
            Ok(value as u64)
        };
        let global = self.global.iter().map(amount).collect::<Result<_>>()?;
        let counts = self.arguments.iter().map(|it| amount(&it.count)).collect::<Result<_>>()?;
        Ok(Run { launch: self, size, group, kept: Kept::NONE, global, counts })
    }
}

fn scope(size: u64, group: u64, seed: usize) -> Scope {
    let group = if group == 0 { UNKNOWN_GROUP } else { group };
    Scope { size: size as f64, group: group as f64, index: 0.0, random: Random::new(seed as u64) }
}

impl Run<'_> {
    pub fn bytes(&self, argument: usize) -> u64 {
        self.counts[argument].saturating_mul(self.launch.arguments[argument].element.bytes as u64)
    }

    /// To the device and back, if nothing is kept there.
    pub fn transfer(&self) -> u64 {
        let arguments = self.launch.arguments.iter().enumerate();
        let copied =
            arguments.map(|(index, it)| self.bytes(index).saturating_mul(it.role.copies()));
        copied.fold(0, u64::saturating_add)
    }

    /// The same for every device and every work-group size.
    pub fn contents(&self, argument: usize) -> Vec<u8> {
        let Argument { element, contents, .. } = &self.launch.arguments[argument];
        let mut scope = scope(self.size, self.group, argument);
        let mut bytes = Vec::with_capacity(self.bytes(argument) as usize);
        for index in 0..self.counts[argument] {
            scope.index = index as f64;
            element.append(contents.value(&mut scope), &mut bytes);
        }
        bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::test_runner::{Config, RngSeed};

    #[test]
    fn a_launch_gives_sizes_and_contents() {
        let source = "\u{feff}// auspex launch: f[n, n / 2](int -(n + 1) * 2,\r\n\
                      //  inout short[n] = n - i % 3, out double[n / group], local int[group])\r\n\
                      // Prose follows.\r\nkernel void f();";
        let launches = Launch::all_in(source).unwrap();
        let run = launches[0].at(4, 2).unwrap();
        assert_eq!((&run.global[..], run.transfer()), (&[4, 2][..], 2 * 8 + 16));
        assert_eq!(run.contents(0), (-10i32).to_le_bytes());
        assert_eq!(run.contents(1), [4, 0, 3, 0, 2, 0, 4, 0]);
        assert_eq!([64, 128, 60].map(|group| launches[0].sides(group)), [[8, 8], [16, 8], [6, 10]]);
    }

    proptest::proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]
        #[test]
        fn any_expression_gives_a_size_or_one_line(size in "([n()+*/%,-]|[0-9]{1,20}|group|é| ){0,9}") {
            let run = || Launch::all_in(&format!("// {MARKER} f[n](in int[{size}])"))?[0].at(4, 2).map(drop);
            assert!(run().map_or_else(|error| format!("{error:#}").lines().count() == 1, |()| true));
        }
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        for (launch, named) in [
            ("f(in int[n])", "expected '[', not '('"),
            ("f[](int 1)", "one to three dimensions"),
            ("f[n](in float4[n])", "'float4' is no scalar type"),
            ("f[n](float[n])", "needs in, out"),
            ("f[m]()", "not 'm'"),
            ("f[n](in int[n]", "it ends"),
        ] {
            let error = Launch::all_in(&format!("\n// {MARKER} {launch}")).err().unwrap();
            let message = format!("{error:#}");
            assert!(message.contains("line 2") && message.contains(named), "{message}");
        }
    }
}
