use std::io;

use encoding_rs::Encoding;

use crate::formats::text::{self, TextOutput};
use crate::formats::{Batch, RejectsWriter};
use crate::map::FixedWidth;

pub struct FixedRejects {
    encoding: &'static Encoding,
    /// With the line end. Both follow the source file of the first record.
    output: Option<(TextOutput, &'static str)>,
}

impl FixedRejects {
    pub fn new(settings: &FixedWidth) -> io::Result<Self> {
        Ok(Self { encoding: text::encoding(&settings.encoding).map_err(io::Error::other)?, output: None })
    }
}

fn add_line(text: &str, line_end: &str, out: &mut Vec<u8>) {
    if !text.is_empty() {
        out.extend(text.bytes().chain(line_end.bytes()));
    }
}

impl RejectsWriter for FixedRejects {
    fn keep(&mut self, batch: &Batch, node: usize, out: &mut Vec<u8>) -> io::Result<()> {
        let start = out.len();
        let (output, line_end) = self.output.get_or_insert_with(|| {
            let after = batch.text.get(batch.nodes[node].raw.end as usize..).unwrap_or_default();
            let line_end = if after.starts_with("\r\n") { "\r\n" } else { "\n" };
            add_line(&batch.preamble, line_end, out);
            let mark = batch.byte_order_mark;
            (TextOutput::new(mark.unwrap_or(self.encoding), mark.is_some()), line_end)
        });
        add_line(batch.raw(node), line_end, out);
        output.encode(out, start)
    }

    fn finish(&mut self, preamble: &str, out: &mut Vec<u8>) -> io::Result<()> {
        if self.output.is_some() {
            return Ok(());
        }
        let start = out.len();
        add_line(preamble, "\n", out);
        TextOutput::new(self.encoding, false).encode(out, start)
    }
}
