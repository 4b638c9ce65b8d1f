//! Writes rows as Parquet: the log's keys, and then a column for each feature.

use super::columns::{Kind, Layout};
use super::features::Features;
use super::rows::Row;
use super::{Batch, description};
use anyhow::{Context, Result};
use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::data_type::{BoolType, ByteArrayType, DataType, DoubleType, Int32Type, Int64Type};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::types::Type;
use serde_json::Value;
use std::io::Write;
use std::sync::Arc;

/// A row group is held in memory until it has about this many bytes.
const GROUP_BYTES: usize = 32 << 20;

/// Returns the number of rows.
pub fn write(
    layout: &Layout,
    features: &Features,
    batches: impl Iterator<Item = Result<Batch>>,
    out: impl Write + Send,
) -> Result<usize> {
    let metadata = KeyValue::new("auspex".to_owned(), description(layout, features).to_string());
    let properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_key_value_metadata(Some(vec![metadata]));
    let mut file =
        SerializedFileWriter::new(out, schema(layout, features)?, Arc::new(properties.build()))?;
    let (mut held, mut bytes) = (Vec::new(), 0);
    for batch in batches {
        for row in batch?.rows {
            bytes += size_in_memory(&row);
            held.push(row);
            if bytes >= GROUP_BYTES {
                write_group(layout, features, &std::mem::take(&mut held), file.next_row_group()?)?;
                bytes = 0;
            }
        }
    }
    if !held.is_empty() {
        write_group(layout, features, &held, file.next_row_group()?)?;
    }
    Ok(file.close()?.file_metadata().num_rows() as usize)
}

fn size_in_memory(row: &Row) -> usize {
    let texts: usize = row.cells.iter().filter_map(Value::as_str).map(str::len).sum();
    texts + size_of_val(&row.cells[..]) + row.features.as_deref().map_or(0, size_of_val)
}

fn schema(layout: &Layout, features: &Features) -> Result<Arc<Type>> {
    let own = layout.columns().map(|column| {
        let physical = match column.kind {
            Kind::Text | Kind::Json => Physical::BYTE_ARRAY,
            Kind::Flag => Physical::BOOLEAN,
            Kind::Integer => Physical::INT64,
            Kind::Real => Physical::DOUBLE,
        };
        (column.name(), physical)
    });
    let features = features.names.iter().map(|it| (format!("feature_{it}"), Physical::INT32));
    let field = |(name, physical): (String, Physical)| {
        let field = Type::primitive_type_builder(&name, physical)
            .with_repetition(Repetition::OPTIONAL)
            .with_logical_type((physical == Physical::BYTE_ARRAY).then_some(LogicalType::String));
        Ok(Arc::new(field.build()?))
    };
    let fields = own.chain(features).map(field).collect::<Result<_>>()?;
    Ok(Arc::new(Type::group_type_builder(layout.schema.policy).with_fields(fields).build()?))
}

fn write_group<W: Write + Send>(
    layout: &Layout,
    features: &Features,
    rows: &[Row],
    mut group: SerializedRowGroupWriter<W>,
) -> Result<()> {
    for (index, column) in layout.columns().enumerate() {
        let cells = rows.iter().map(|row| &row.cells[index]);
        match column.kind {
            Kind::Text | Kind::Json => {
                let texts = cells.map(|cell| cell.as_str().map(Into::into));
                write_column::<ByteArrayType, W>(&mut group, texts)
            }
            Kind::Flag => write_column::<BoolType, W>(&mut group, cells.map(Value::as_bool)),
            Kind::Integer => write_column::<Int64Type, W>(&mut group, cells.map(Value::as_i64)),
            Kind::Real => write_column::<DoubleType, W>(&mut group, cells.map(Value::as_f64)),
        }?;
    }
    for index in 0..features.names.len() {
        let values = rows.iter().map(|row| row.feature(index));
        write_column::<Int32Type, W>(&mut group, values)?;
    }
    group.close()?;
    Ok(())
}

fn write_column<T: DataType, W: Write + Send>(
    group: &mut SerializedRowGroupWriter<W>,
    cells: impl Iterator<Item = Option<T::T>>,
) -> Result<()> {
    let (mut values, mut levels) = (Vec::new(), Vec::new());
    for cell in cells {
        levels.push(i16::from(cell.is_some()));
        values.extend(cell);
    }
    let mut column = group.next_column()?.context("the schema has too few columns")?;
    column.typed::<T>().write_batch(&values, Some(&levels), None)?;
    Ok(column.close()?)
}
