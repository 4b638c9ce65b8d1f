//! The values that each column of a tensor may take.

use super::Grid;
use anyhow::{Context, Result, ensure};
use tract_onnx::tract_hir::infer::*;
use tract_onnx::tract_hir::internal::*;

/// A grid for each position on a tensor's last axis, or one for them all.
#[derive(Clone)]
pub struct Columns(pub Vec<Grid>);

impl Columns {
    pub fn all(grid: Grid) -> Columns {
        Columns(vec![grid])
    }

    pub fn new(grids: Vec<Grid>) -> Columns {
        if grids.is_empty() { Columns::all(Grid::ZERO) } else { Columns(grids) }
    }

    pub fn of(tensor: &Tensor) -> Result<Columns> {
        let width = tensor.shape().last().copied().unwrap_or(1);
        let values = tensor.cast_to::<f64>()?;
        let mut grids: Vec<Grid> = Vec::new();
        for (index, &value) in values.to_plain_array_view::<f64>()?.iter().enumerate() {
            ensure!(value.is_finite(), "it has the constant {value}");
            match grids.get_mut(index % width) {
                Some(grid) => *grid = grid.or(Grid::only(value)),
                None => grids.push(Grid::only(value)),
            }
        }
        Ok(Columns::new(grids))
    }

    pub fn at(&self, index: usize) -> Grid {
        self.0[index % self.0.len()]
    }

    pub fn hull(&self) -> Grid {
        self.0.iter().copied().fold(self.0[0], Grid::or)
    }

    pub fn map(&self, change: impl Fn(Grid) -> Grid) -> Columns {
        Columns(self.0.iter().copied().map(change).collect())
    }

    pub fn zip(&self, other: &Columns, combine: fn(Grid, Grid) -> Grid) -> Columns {
        let width = self.0.len().max(other.0.len());
        Columns((0..width).map(|index| combine(self.at(index), other.at(index))).collect())
    }

    /// Fails unless the type of `fact` holds every value.
    pub fn fit(&self, fact: &InferenceFact, skip_digits: bool) -> Result<()> {
        let element = fact.datum_type().context("its type is unknown")?;
        let Grid { low, high, step } = self.hull();
        if !element.is_float() {
            let bits = (8 * element.size_of() as i32).min(f64::MANTISSA_DIGITS as i32);
            let least = if element.is_unsigned() { 0.0 } else { -libm::scalbn(1.0, bits - 1) };
            let fits = least <= low && high < least + libm::scalbn(1.0, bits);
            ensure!(fits || element == DatumType::Bool, "it may overflow {element:?}");
            return Ok(());
        }
        // Some kernels take a number too small for its type's full precision as zero.
        let (digits, least, most) = match element {
            DatumType::F16 => (11, 1.0 / 16384.0, 65504.0),
            DatumType::F32 => (f32::MANTISSA_DIGITS, f32::MIN_POSITIVE.into(), f32::MAX.into()),
            _ => (f64::MANTISSA_DIGITS - 1, f64::MIN_POSITIVE, f64::MAX),
        };
        ensure!(
            step >= least && -low <= most && high <= most,
            "it may leave the range of {element:?}"
        );
        let steps = self.0.iter().map(|grid| grid.magnitude() / grid.step).fold(1.0, f64::max);
        ensure!(
            skip_digits || steps <= libm::scalbn(1.0, digits as i32),
            "it may need {} bits, and {element:?} has {digits}",
            libm::log2(steps).ceil()
        );
        Ok(())
    }
}
