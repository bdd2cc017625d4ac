//! From JSON Lines to files.

use std::io::{BufRead, Read};
use std::path::Path;

use super::Encoding;
use super::line::Line;
use crate::{
    Error, FileSummary, MAX_BLOCK_BYTES, Result, SortOptions, SortingWriter, Writer, WriterOptions,
};

const MAX_LINE_BYTES: usize = MAX_BLOCK_BYTES;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// How [`write()`] reads its input and divides its output.
#[derive(Clone, Debug, Default)]
pub struct JsonWriteOptions {
    /// How byte strings are written in the input.
    pub encoding: Encoding,
    /// Takes lines in any order. Otherwise they come as [`dump`](super::dump()) prints them.
    pub sort: bool,
    /// Rows after which a new file starts, as for a [`SortingWriter`]. Giving any implies `sort`.
    pub splits: Vec<Vec<u8>>,
    /// How the files are written.
    pub writer: WriterOptions,
}

/// Writes the entries of `input` to `path`, and describes the files: none if there are no entries.
/// A named locality group has the families that its lines have.
///
/// # Errors
/// [`Error::BadLine`] for a line that is malformed, over 1 GiB or refused by the writer; otherwise
/// as for [`Writer::create`]. No file is left after an error.
pub fn write(
    input: impl BufRead,
    path: impl AsRef<Path>,
    options: JsonWriteOptions,
) -> Result<Vec<FileSummary>> {
    let JsonWriteOptions { encoding, sort, splits, writer } = options;
    if sort || !splits.is_empty() {
        let mut writer =
            SortingWriter::create(path, SortOptions { splits, writer, ..Default::default() })?;
        for_each_line(input, encoding, |line| sort_line(&mut writer, line))?;
        return writer.finish();
    }
    let mut writer = Writer::create(path, writer)?;
    let mut group = None;
    for_each_line(input, encoding, |line| {
        if group.as_ref() != Some(&line.group) {
            match &line.group {
                Some(name) => writer.start_group(name, [line.key().family])?,
                None => writer.start_default_group()?,
            }
            group = Some(line.group.clone());
        }
        writer.add_family_to_named_group(line.key().family)?;
        writer.append(line.key(), line.value())
    })?;
    (writer.entries() > 0).then(|| writer.finish()).into_iter().collect()
}

fn sort_line(writer: &mut SortingWriter, line: &Line<'_>) -> Result<()> {
    let (groups, family) = (&mut writer.groups, line.key().family);
    match line.group.as_ref().map(|name| (name, groups.number_of(name))) {
        Some((_, Some(number))) => groups.extend(number, family)?,
        Some((name, None)) => groups.declare(name, vec![family.into()])?,
        None => groups.ensure_unowned(family)?,
    }
    writer.append(line.key(), line.value())
}

fn for_each_line(
    mut input: impl BufRead,
    encoding: Encoding,
    mut take: impl FnMut(&Line<'_>) -> Result<()>,
) -> Result<()> {
    let mut buffer = Vec::new();
    for number in 1.. {
        buffer.clear();
        let read = input.by_ref().take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut buffer);
        let text = buffer.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&buffer).trim_ascii_end();
        let outcome = match read.map_err(Error::io(Path::new("the input")))? {
            0 => break,
            MAX_LINE_BYTES => Err(Error::invalid("the line is longer than 1 GiB")),
            _ if text.is_empty() => continue,
            _ if matches!(text, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) => {
                Err(Error::invalid("the input is UTF-16; save it as UTF-8"))
            }
            _ => Line::parse(text, encoding).and_then(|line| take(&line)),
        };
        outcome.map_err(|error| match error.is_refusal() {
            true => Error::BadLine { number, cause: error.into() },
            false => error,
        })?;
    }
    Ok(())
}
