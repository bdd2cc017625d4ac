//! Sorted runs in temporary files, and their merge.
//!
//! The files have no name, so they vanish with the process.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};

/// This many runs of one size are merged into one, which bounds the open files.
const FAN_IN: usize = 32;

/// A record and its sort key, which alone decides the order.
#[derive(Default)]
pub(super) struct Item {
    /// The sort key, the record's key and the record.
    bytes: Box<[u8]>,
    key_start: u32,
    record_start: u32,
}

impl Item {
    pub(super) fn new(sort_key: &[u8], (key, record): (&[u8], &[u8])) -> Self {
        let (key_start, record_start) =
            (sort_key.len() as u32, (sort_key.len() + key.len()) as u32);
        Self { bytes: [sort_key, key, record].concat().into(), key_start, record_start }
    }

    pub(super) fn sort_key(&self) -> &[u8] {
        &self.bytes[..self.key_start as usize]
    }

    pub(super) fn record(&self) -> (&[u8], &[u8]) {
        self.bytes[self.key_start as usize..]
            .split_at((self.record_start - self.key_start) as usize)
    }

    pub(super) fn size_bytes(&self) -> usize {
        self.bytes.len() + 2 * size_of::<Self>()
    }

    /// Three offsets and the checksums of the bytes and of all that, then the bytes.
    fn write(&self, to: &mut impl Write) -> io::Result<()> {
        let header = [
            self.key_start,
            self.record_start,
            self.bytes.len() as u32,
            crc32c::crc32c(&self.bytes),
        ];
        let header = header.map(u32::to_le_bytes);
        to.write_all(header.as_flattened())?;
        to.write_all(&crc32c::crc32c(header.as_flattened()).to_le_bytes())?;
        to.write_all(&self.bytes)
    }

    fn read(from: &mut impl Read) -> io::Result<Self> {
        let verify = |bytes: &[u8], checksum| match crc32c::crc32c(bytes) == checksum {
            true => Ok(()),
            false => Err(io::Error::new(io::ErrorKind::InvalidData, "it fails its checksum")),
        };
        let mut header = [[0; 4]; 5];
        from.read_exact(header.as_flattened_mut())?;
        let [key_start, record_start, length, checksum, header_checksum] =
            header.map(u32::from_le_bytes);
        verify(header[..4].as_flattened(), header_checksum)?;
        let mut bytes = vec![0; length as usize].into_boxed_slice();
        from.read_exact(&mut bytes)?;
        verify(&bytes, checksum).map(|()| Self { bytes, key_start, record_start })
    }
}

impl Ord for Item {
    fn cmp(&self, other: &Self) -> Ordering {
        self.sort_key().cmp(other.sort_key())
    }
}

impl PartialOrd for Item {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Item {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Item {}

type Run = Box<dyn Iterator<Item = io::Result<Item>> + Send>;

/// The runs so far, by how many merges they have been through.
#[derive(Default)]
pub(super) struct Runs(Vec<Vec<Run>>);

impl Runs {
    pub(super) fn spill(&mut self, items: Vec<Item>) -> io::Result<()> {
        let mut run = in_file(sorted(items))?;
        for level in &mut self.0 {
            level.push(run);
            if level.len() < FAN_IN {
                return Ok(());
            }
            run = in_file(Merge::new(std::mem::take(level))?)?;
        }
        self.0.push(vec![run]);
        Ok(())
    }

    pub(super) fn merge_with(self, items: Vec<Item>) -> io::Result<Merge> {
        Merge::new(self.0.into_iter().flatten().chain([sorted(items)]).collect())
    }
}

fn sorted(mut items: Vec<Item>) -> Run {
    items.sort_unstable();
    Box::new(items.into_iter().map(Ok))
}

fn in_file(items: impl Iterator<Item = io::Result<Item>>) -> io::Result<Run> {
    let (mut writer, mut count) = (BufWriter::new(tempfile::tempfile()?), 0_usize);
    for item in items {
        item?.write(&mut writer)?;
        count += 1;
    }
    let mut reader = BufReader::new(writer.into_inner()?);
    reader.rewind()?;
    Ok(Box::new((0..count).map(move |_| Item::read(&mut reader))))
}

pub(super) struct Merge {
    runs: Vec<Run>,
    /// The next item of each run that has one.
    heads: BinaryHeap<Reverse<(Item, usize)>>,
}

impl Merge {
    fn new(runs: Vec<Run>) -> io::Result<Self> {
        let mut merge = Self { runs, heads: BinaryHeap::new() };
        (0..merge.runs.len()).try_for_each(|run| merge.refill(run)).map(|()| merge)
    }

    fn refill(&mut self, run: usize) -> io::Result<()> {
        self.heads.extend(self.runs[run].next().transpose()?.map(|item| Reverse((item, run))));
        Ok(())
    }
}

impl Iterator for Merge {
    type Item = io::Result<Item>;

    fn next(&mut self) -> Option<io::Result<Item>> {
        let Reverse((item, run)) = self.heads.pop()?;
        Some(self.refill(run).map(|()| item))
    }
}
