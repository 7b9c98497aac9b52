//! Reads a table with all the columns of its header, for an Unpivot of those that the map does not declare.

use std::path::Path;
use std::sync::Arc;

use super::infer::Names;
use super::{Batch, Layout, ReadError, delimited, excel, open_reader};
use crate::map::{Format, Item, Port};
use crate::value::Value;

pub fn can_widen(port: &Port) -> bool {
    let has_header = match &port.format {
        Format::Delimited(settings) => settings.header,
        Format::Excel(settings) => settings.header,
        _ => false,
    };
    has_header && matches!(Layout::of(port).records.as_slice(), [record] if record.tag.is_empty() && !record.has_test)
}

/// The port's layout with a Text field after its own for each other column of this file, and those columns' titles.
pub fn widened(port: &Port, path: &Path) -> Result<(Arc<Layout>, Arc<[Value]>), ReadError> {
    let (layout, mut batch, mut port) = (Arc::new(Layout::of(port)), Batch::default(), port.clone());
    open_reader(&port.format, &layout, path, None)?.read(&mut batch)?;
    let declared = layout.records.first().map_or(&[][..], |record| &record.fields);
    let header = match &port.format {
        Format::Delimited(settings) => delimited::header_of(&batch, settings),
        _ => Some(excel::header_of(&batch.preamble, declared)),
    };
    let (Some(header), Some(Item::Record(record))) = (header, port.records.first_mut()) else {
        return Ok((layout, Arc::default()));
    };
    let is_declared = |column: &usize| declared.iter().any(|field| header.find(&field.path).contains(column));
    let (others, mut names): (Vec<usize>, _) =
        ((0..header.named_width()).filter(|column| !is_declared(column)).collect(), Names::default());
    record.items.extend(others.iter().map(|column| Item::Field(header.field(*column, &mut names))));
    Ok((Layout::of(&port).into(), others.iter().map(|column| header.names[*column].as_str().into()).collect()))
}
