//! A window of decoded text that moves through a file.

use std::io::Read;
use std::ops::ControlFlow;

use anyhow::{Result, ensure};
use encoding_rs::{Decoder, DecoderResult, Encoding};

const CHUNK_BYTES: usize = 256 << 10;
const MAX_ROW_BYTES: usize = 64 << 20;

pub(crate) struct Text<R> {
    reader: R,
    decoder: Decoder,
    bytes: Vec<u8>,
    pending: String,
    at_end: bool,
}

impl<R: Read> Text<R> {
    /// A byte-order mark overrides `encoding`.
    pub(crate) fn new(reader: R, encoding: &'static Encoding) -> Self {
        let decoder = encoding.new_decoder();
        Self { reader, decoder, bytes: Vec::new(), pending: String::new(), at_end: false }
    }

    /// The text that has been read and not yet consumed.
    pub(super) fn pending(&self) -> &str {
        &self.pending
    }

    /// Whether the file ends where the pending text does.
    pub(super) fn at_end(&self) -> bool {
        self.at_end
    }

    pub(super) fn consume(&mut self, len_bytes: usize) {
        self.pending.drain(..len_bytes);
    }

    /// Extends the pending text, which is one unfinished row that starts on `line`.
    pub(super) fn read_more(&mut self, line: u64) -> Result<()> {
        ensure!(
            self.pending.len() < MAX_ROW_BYTES,
            "line {line}: the row is longer than {} MiB; is a quotation mark left open?",
            MAX_ROW_BYTES >> 20
        );
        // Doubling keeps the repeated scans of a long row linear in its length.
        let wanted = CHUNK_BYTES.max(self.pending.len());
        self.bytes.clear();
        self.bytes.reserve(wanted);
        self.at_end = (&mut self.reader).take(wanted as u64).read_to_end(&mut self.bytes)? < wanted;

        let room = self.decoder.max_utf8_buffer_length_without_replacement(self.bytes.len());
        self.pending.reserve(room.expect("a chunk is far smaller than the address space"));
        let (result, _) = self.decoder.decode_to_string_without_replacement(
            &self.bytes,
            &mut self.pending,
            self.at_end,
        );
        ensure!(
            result == DecoderResult::InputEmpty,
            "line {} is not {} text; name the file's encoding, such as --encoding windows-1252, \
             or save a spreadsheet as CSV",
            line + count_line_ends(&self.pending),
            self.decoder.encoding().name(),
        );
        Ok(())
    }

    /// Hands each line that is not blank to `visit`, trimmed, with its number.
    pub(crate) fn for_each_line(
        mut self,
        mut visit: impl FnMut(u64, &str) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let mut line = 1;
        while !self.at_end {
            self.read_more(line)?;
            let mut rest = self.pending();
            while !rest.is_empty() {
                let end = memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len());
                let Some(next) = after_line_end(rest.as_bytes(), end, self.at_end) else { break };
                let content = rest[..end].trim();
                if !content.is_empty() && visit(line, content)?.is_break() {
                    return Ok(());
                }
                (rest, line) = (&rest[next..], line + 1);
            }
            self.consume(self.pending.len() - rest.len());
        }
        Ok(())
    }
}

/// Where the next line starts, given that one ends at `end`. `None` if only more text can tell.
pub(super) fn after_line_end(text: &[u8], end: usize, at_end: bool) -> Option<usize> {
    match text[end..] {
        [b'\r', b'\n', ..] => Some(end + 2),
        [] | [b'\r'] => at_end.then_some(text.len()),
        _ => Some(end + 1),
    }
}

/// Counts LF, CRLF and a lone CR once each.
pub(super) fn count_line_ends(text: &str) -> u64 {
    let bytes = text.as_bytes();
    let ends = memchr::memchr2_iter(b'\n', b'\r', bytes);
    ends.filter(|&at| !bytes[at..].starts_with(b"\r\n")).count() as u64
}
