//! The numbers in cells. `1.250` and `1,250` each mean two things, so neither is guessed at.

use super::Cells;
use anyhow::{Result, anyhow, ensure};

/// What the numbers that were read so far say about the table's decimal mark.
#[derive(Default)]
pub(super) struct Marks {
    has_point: bool,
    has_comma: bool,
    /// The error for a number such as `1.250`, in case the rest of the table does not settle it.
    pub unclear: Option<anyhow::Error>,
}

impl Marks {
    /// Where commas separate the cells, they are not the decimal mark.
    pub fn is_point_decimal(&self, separator: u8) -> bool {
        !self.has_comma && (self.has_point || separator == b',')
    }
}

pub(super) fn could_be_thousands(whole: &str, fraction: &str) -> bool {
    let whole = whole.trim_start_matches('+');
    let is_group = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let has_lengths = (1..=3).contains(&whole.len()) && fraction.len() == 3;
    has_lengths && !whole.starts_with('0') && is_group(whole) && is_group(fraction)
}

fn is_unclear(text: &str) -> bool {
    text.split_once(['.', ',']).is_some_and(|(whole, rest)| could_be_thousands(whole, rest))
}

impl Cells<'_> {
    /// A finite number that is not negative.
    pub fn number(&self, column: &str) -> Result<f64> {
        let text = self.required_text(column)?;
        let (has_comma, mut marks) = (text.contains(','), self.marks.borrow_mut());
        if !is_unclear(text) {
            marks.has_comma |= has_comma;
            marks.has_point |= text.contains('.');
        } else if has_comma {
            return Err(self.unclear(column));
        } else {
            marks.unclear.get_or_insert_with(|| self.unclear(column));
        }
        if has_comma && self.separator == b',' {
            return Err(self.mistake(column, "a number with only a decimal point"));
        }
        let number = text.replace(',', ".").parse().ok();
        let number = number.filter(|number: &f64| number.is_finite() && *number >= 0.0);
        number.ok_or_else(|| self.mistake(column, "a number of 0 or more, with no thousands mark"))
    }

    pub fn optional_number(&self, column: &str) -> Result<Option<f64>> {
        (!self.text(column).is_empty()).then(|| self.number(column)).transpose()
    }

    pub fn whole_number(&self, column: &str) -> Result<u64> {
        ensure!(!is_unclear(self.text(column)), self.unclear(column));
        let number = self.number(column)?;
        let whole = Some(number as u64).filter(|&whole| whole as f64 == number);
        whole.ok_or_else(|| self.mistake(column, "a whole number"))
    }

    pub fn count(&self, column: &str) -> Result<u32> {
        self.whole_number(column)?.try_into().map_err(|_| self.mistake(column, "a 32-bit count"))
    }

    fn unclear(&self, column: &str) -> anyhow::Error {
        let text = self.text(column);
        let thousands = text.replace(['.', ','], "");
        anyhow!(
            "column '{column}' has '{text}', which may or may not mark thousands; \
             write {thousands} or {text}0"
        )
    }
}
