//! What each group of a model's features is worth.

use super::standing::Standing;
use crate::table::with_header;
use anyhow::Result;
use auspex_policy::schema::Schema;
use std::ops::Range;

/// A section of a card. `without` judges new weights that do not see these features.
pub fn table(
    schema: &Schema,
    without: impl Fn(Range<usize>) -> Result<Standing>,
) -> Result<String> {
    let whole = without(0..0)?;
    let row = |(name, places): (&str, Range<usize>)| {
        let count = places.len().to_string();
        Ok([name.to_owned(), count, whole.over(&without(places)?).gain_with_interval()])
    };
    let rows: Vec<_> = schema.groups().into_iter().map(row).collect::<Result<_>>()?;
    Ok(format!(
        "\n## Groups of features\n\nOn training projects that are left out for this, new weights with \
        all features get {} {}, over the rule. A group is worth what they lose without it.\n\n{}",
        whole.gain_with_interval(),
        whole.measure,
        with_header(&["Group", "Features", "Worth"], rows)
    ))
}
