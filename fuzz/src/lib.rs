//! What the targets for file formats share.

use std::io::Write;
use std::sync::Arc;

use fieldloom::formats::{self, Batch, Layout};
use fieldloom::map::{Format, Map, Port, Side};
use tempfile::NamedTempFile;

/// The sources and targets of the gallery's maps whose format fits.
pub fn sample_ports(fits: impl Fn(&Format) -> bool) -> Vec<Port> {
    let maps = fieldloom::samples::ALL.iter().flat_map(|sample| sample.files).filter(|(name, _)| *name == "map.ron");
    let maps = maps.map(|(_, text)| Map::from_ron(str::from_utf8(text).unwrap()).unwrap());
    let ports = maps.flat_map(|map| [map.sources, map.targets].concat());
    ports.filter(|port| fits(&port.format) && formats::problems(port, Side::Source).is_empty()).collect()
}

/// Reads `content` by the schema that is inferred from it, and by one of `ports`, which its length picks.
pub fn infer_and_read(content: &[u8], format: &Format, ports: &[Port]) {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(content).unwrap();
    if let Ok(found) = formats::infer(file.path(), format) {
        let port = Port { format: found.format, records: found.records, ..Port::default() };
        if formats::problems(&port, Side::Source).is_empty() {
            read(&port, &file);
        }
    }
    if let Some(index) = content.len().checked_rem(ports.len()) {
        read(&ports[index], &file);
    }
}

/// Each record is also kept as a reject, which needs its place in the text to be right.
fn read(port: &Port, file: &NamedTempFile) {
    let layout = Arc::new(Layout::of(port));
    let chooser: formats::Chooser = Box::new(|_, _| Ok(true));
    let Ok(mut reader) = formats::open_reader(&port.format, &layout, file.path(), Some(chooser)) else { return };
    let mut rejects = formats::rejects_writer(&port.format, &layout).unwrap();
    let (mut batch, mut kept) = (Batch::default(), Vec::new());
    while let Ok(true) = reader.read(&mut batch) {
        (0..batch.nodes.len()).for_each(|node| drop(rejects.keep(&batch, node, &mut kept)));
    }
    drop(rejects.finish("", &mut kept));
}
