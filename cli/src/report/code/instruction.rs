//! An instruction, as far as the stack pointer and the flow of control are concerned.

/// The first letters of its name. Each decoder calls the stack pointer [`SP`].
#[derive(Clone, Copy, PartialEq)]
pub struct Register([u8; 4]);

pub const SP: Register = Register(*b"sp\0\0");

#[derive(Clone, Copy, PartialEq)]
pub enum Operand {
    Register(Register),
    Number(i64),
    Unknown,
}

#[derive(Clone, Copy)]
pub enum Operation {
    Add,
    Subtract,
    ShiftLeft,
    /// With a mask that aligns.
    And,
}

/// `to = left OPERATION right`.
#[derive(Clone, Copy)]
pub struct Change {
    pub to: Register,
    pub left: Operand,
    pub operation: Operation,
    pub right: Operand,
}

/// A base and an offset.
pub type Target = (Operand, i64);

#[derive(Clone, Copy)]
pub enum Flow {
    Next,
    Call(Target),
    Jump(Target),
    Return,
    /// A table or a literal among the code.
    Data,
}

pub struct Instruction {
    pub address: u64,
    pub changes: Vec<Change>,
    /// After the changes.
    pub flow: Flow,
    pub is_conditional: bool,
}

/// A line of the listing.
pub struct Text<'a> {
    pub address: u64,
    pub name: &'a str,
    /// Split at every comma, so a list or an address keeps its brackets at its ends.
    pub operands: Vec<&'a str>,
    pub comment: &'a str,
}

pub fn number(text: &str) -> Option<i64> {
    let text = text.trim_matches(['#', '[', ']', '!', ' ']);
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    let (digits, radix) = digits.strip_prefix("0x").map_or((digits, 10), |digits| (digits, 16));
    Some((u64::from_str_radix(digits, radix).ok()? as i64).wrapping_mul(sign))
}

impl Register {
    pub fn named(name: &str) -> Register {
        let (name, mut letters) = (if name == "rsp" { "sp" } else { name }, [0; 4]);
        letters.iter_mut().zip(name.bytes()).for_each(|(place, letter)| *place = letter);
        Register(letters)
    }
}

impl Operand {
    pub fn of(text: &str) -> Operand {
        let is_name = !text.is_empty()
            && text.len() <= 4
            && text.chars().all(|it| it.is_ascii_alphanumeric());
        match number(text) {
            Some(number) => Operand::Number(number),
            None if is_name => Operand::Register(Register::named(text)),
            None => Operand::Unknown,
        }
    }
}

impl<'a> Text<'a> {
    pub fn parse(line: &'a str) -> Option<Text<'a>> {
        let (address, rest) = line.split_once(':')?;
        let address = u64::from_str_radix(address.trim_start(), 16).ok()?;
        let (code, comment) =
            rest.split_once("@ ").or(rest.split_once("// ")).unwrap_or((rest, ""));
        let code =
            code.split(" <").next().unwrap_or_default().split(" # ").next().unwrap_or_default();
        let mut fields =
            code.split('\t').skip(1).filter(|it| !["notrack", "bnd", "rep"].contains(it));
        let name = fields.next().unwrap_or(".data").trim();
        let operands =
            fields.next().into_iter().flat_map(|it| it.split(',')).map(str::trim).collect();
        Some(Text { address, name, operands, comment })
    }

    pub fn operand(&self, index: usize) -> Operand {
        self.operands.get(index).map_or(Operand::Unknown, |text| Operand::of(text))
    }

    /// Where its last operand points.
    pub fn target(&self) -> Target {
        (self.operand(self.operands.len().wrapping_sub(1)), 0)
    }

    pub fn flowing(&self, flow: Flow) -> Instruction {
        Instruction { address: self.address, changes: Vec::new(), flow, is_conditional: false }
    }

    pub fn branching(&self) -> Instruction {
        Instruction { is_conditional: true, ..self.flowing(Flow::Jump(self.target())) }
    }

    /// It sets its first operand, if that is a register.
    pub fn computing(&self, left: Operand, operation: Operation, right: Operand) -> Instruction {
        let mut instruction = self.flowing(Flow::Next);
        if let Operand::Register(to) = self.operand(0) {
            instruction.changes.push(Change { to, left, operation, right });
        }
        instruction
    }

    pub fn setting(&self, value: Operand) -> Instruction {
        self.computing(value, Operation::Add, Operand::Number(0))
    }
}

impl Instruction {
    pub fn moving_sp(mut self, bytes: i64) -> Instruction {
        let (left, right) = (Operand::Register(SP), Operand::Number(bytes));
        self.changes.push(Change { to: SP, left, operation: Operation::Add, right });
        self
    }
}
