//! The arithmetic of a launch line: sizes, scalars and the contents of buffers.

use anyhow::{Context, Result, bail, ensure};
use auspex_policy::random::Random;

const MAX_TOKENS: usize = 2000;

#[derive(Clone, Debug, PartialEq)]
pub enum Expression {
    Number(f64),
    Size,
    Group,
    Index,
    Binary(char, Box<[Expression; 2]>),
    Call(Function, Box<Expression>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Function {
    Floor,
    Ceil,
    Random,
}

/// What the variables stand for.
pub struct Scope {
    pub size: f64,
    pub group: f64,
    pub index: f64,
    pub random: Random,
}

/// Words, numbers and single signs, with the next one last.
pub struct Tokens<'a>(Vec<&'a str>);

impl<'a> Tokens<'a> {
    pub fn new(mut text: &'a str) -> Result<Self> {
        let is_inner = |letter: char| letter.is_alphanumeric() || "_.$".contains(letter);
        let mut tokens = Vec::new();
        while let Some(first) = text.trim_start().chars().next() {
            text = text.trim_start();
            let word = text.find(|letter| !is_inner(letter)).unwrap_or(text.len());
            let (token, rest) = text.split_at(word.max(first.len_utf8()));
            tokens.push(token);
            text = rest;
        }
        ensure!(tokens.len() <= MAX_TOKENS, "it is too long");
        tokens.reverse();
        Ok(Tokens(tokens))
    }

    pub fn take(&mut self, expected: &str) -> Result<&'a str> {
        self.0.pop().with_context(|| format!("it ends where {expected} should follow"))
    }

    pub fn skip(&mut self, token: &str) -> bool {
        self.0.pop_if(|next| *next == token).is_some()
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        let found = self.take(&format!("'{token}'"))?;
        ensure!(found == token, "expected '{token}', not '{found}'");
        Ok(())
    }

    /// Items between commas, up to and with `end`.
    pub fn list<T>(&mut self, end: &str, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.skip(end) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }
}

impl Expression {
    pub fn parse(tokens: &mut Tokens) -> Result<Expression> {
        Expression::chain(tokens, "+-", |tokens| Expression::chain(tokens, "*/%", Expression::atom))
    }

    fn chain(
        tokens: &mut Tokens,
        signs: &str,
        operand: fn(&mut Tokens) -> Result<Expression>,
    ) -> Result<Expression> {
        let mut left = operand(tokens)?;
        while let Some(sign) = signs.chars().find(|sign| tokens.skip(&sign.to_string())) {
            left = Expression::Binary(sign, Box::new([left, operand(tokens)?]));
        }
        Ok(left)
    }

    fn atom(tokens: &mut Tokens) -> Result<Expression> {
        let closed = |tokens: &mut Tokens| {
            let inner = Expression::parse(tokens)?;
            tokens.expect(")").map(|()| inner)
        };
        let function = match tokens.take("a number")? {
            "n" => return Ok(Expression::Size),
            "group" => return Ok(Expression::Group),
            "i" => return Ok(Expression::Index),
            "(" => return closed(tokens),
            "-" => {
                let sides = [Expression::Number(0.0), Expression::atom(tokens)?];
                return Ok(Expression::Binary('-', Box::new(sides)));
            }
            "floor" => Function::Floor,
            "ceil" => Function::Ceil,
            "random" => Function::Random,
            word => match word.strip_suffix('f').unwrap_or(word).parse::<f64>() {
                Ok(number) if number.is_finite() => return Ok(Expression::Number(number)),
                _ => bail!("expected a number, n, group, i, floor, ceil or random, not '{word}'"),
            },
        };
        tokens.expect("(")?;
        Ok(Expression::Call(function, Box::new(closed(tokens)?)))
    }

    pub fn value(&self, scope: &mut Scope) -> f64 {
        match self {
            Expression::Number(number) => *number,
            Expression::Size => scope.size,
            Expression::Group => scope.group,
            Expression::Index => scope.index,
            Expression::Binary(sign, sides) => {
                let (left, right) = (sides[0].value(scope), sides[1].value(scope));
                match sign {
                    '+' => left + right,
                    '-' => left - right,
                    '*' => left * right,
                    '/' => left / right,
                    _ => left % right,
                }
            }
            Expression::Call(function, inner) => match (function, inner.value(scope)) {
                (Function::Floor, inner) => inner.floor(),
                (Function::Ceil, inner) => inner.ceil(),
                (Function::Random, inner) => inner * f64::from(scope.random.uniform()),
            },
        }
    }
}
