//! The catalog as a file, which each change replaces whole.
//!
//! ```text
//! manifest  "StratalK" version log-start highest-timestamp epoch next-number list<table> crc
//! table     bytes(name) bytes(metadata) id retained log-start list<run>
//! run       hidden-bytes list<file> list<file>        its data, then no or one file of tombstones
//! file      number size index-bytes bytes(first-row) bytes(last-row) oldest newest
//!           cells versions marked-cells raw-bytes superseded-bytes
//! ```
//!
//! Every number is 64 bits and little-endian. `bytes` and `list` start with their length. The
//! checksum is the CRC-32 of all that precedes it, in 32 bits.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use bytes::Bytes;
use stratal_kvs_api::{Error, Result, TableRef};
use stratal_vfs::AtomicFile;

use super::{Catalog, Table, TableId};
use crate::error::corrupt;
use crate::run::{Contents, Folder, Run, TableFile};

pub(crate) const MANIFEST_NAME: &str = "store.manifest";
const MAGIC: &[u8] = b"StratalK";
const VERSION: u64 = 1;

/// No real size or count comes near this, so sums of them cannot overflow.
const MAX_FIGURE: u64 = 1 << 52;

impl Catalog {
    /// Replaces the manifest in `dir` durably.
    #[track_caller]
    pub(crate) fn write(&self, dir: &Path, folder: &Folder) -> io::Result<()> {
        let mut file = AtomicFile::create(&folder.options.vfs, dir.join(MANIFEST_NAME))?;
        file.write_all(&self.encode(folder.next_number.load(Relaxed)))?;
        file.commit()
    }

    /// Reads the manifest in `dir`, if there is one.
    pub(crate) fn read(dir: &Path, folder: &Arc<Folder>) -> Result<Option<Self>> {
        use io::ErrorKind::{NotADirectory, NotFound};
        let path = dir.join(MANIFEST_NAME);
        let bytes = match folder.options.vfs.read(&path) {
            Err(error) if matches!(error.kind(), NotFound | NotADirectory) => return Ok(None),
            read => read.map_err(Error::backend)?,
        };
        let body = bytes
            .split_last_chunk()
            .filter(|(body, crc)| crc32fast::hash(body) == u32::from_le_bytes(**crc))
            .and_then(|(body, _)| body.strip_prefix(MAGIC))
            .ok_or_else(|| corrupt(&path, "it fails its checksum"))?;
        let mut input = Input { rest: body, folder };
        if let Some(found) = input.figure().filter(|&found| found != VERSION) {
            return Err(Error::backend(format!(
                "{} has format version {found}, and this release reads version {VERSION}",
                path.display()
            )));
        }
        let catalog = input.catalog().filter(|_| input.rest.is_empty());
        catalog.map(Some).ok_or_else(|| corrupt(&path, "it is malformed"))
    }

    fn encode(&self, next_number: u64) -> Vec<u8> {
        let mut out = Output(MAGIC.into());
        let highest = self.highest_timestamp as u64;
        out.numbers([VERSION, self.log_start, highest, self.epoch, next_number]);
        out.list(&self.tables_in_order(), |out, (name, table)| {
            out.bytes(name.as_str().as_bytes());
            out.bytes(&table.metadata);
            out.numbers([table.id.0, table.is_retained.into(), table.log_start]);
            out.list(&table.runs, |out, run| {
                out.numbers([run.hidden_bytes]);
                out.list(&run.files, Output::file);
                out.list(run.tombstones.as_slice(), Output::file);
            });
        });
        let crc = crc32fast::hash(&out.0);
        out.0.extend(crc.to_le_bytes());
        out.0
    }
}

struct Output(Vec<u8>);

impl Output {
    fn numbers<const N: usize>(&mut self, numbers: [u64; N]) {
        self.0.extend_from_slice(numbers.map(u64::to_le_bytes).as_flattened());
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.numbers([bytes.len() as u64]);
        self.0.extend_from_slice(bytes);
    }

    fn list<T>(&mut self, items: &[T], write: impl Fn(&mut Self, &T)) {
        self.numbers([items.len() as u64]);
        items.iter().for_each(|item| write(self, item));
    }

    fn file(&mut self, file: &Arc<TableFile>) {
        let contents = &file.contents;
        self.numbers([file.number, file.size_bytes, file.index_bytes]);
        self.bytes(&contents.first_row);
        self.bytes(&contents.last_row);
        self.numbers([contents.oldest_timestamp as u64, contents.newest_timestamp as u64]);
        self.numbers([contents.cells, contents.versions, contents.marked_cells]);
        self.numbers([contents.raw_bytes, contents.superseded_bytes]);
    }
}

struct Input<'a> {
    rest: &'a [u8],
    folder: &'a Arc<Folder>,
}

impl<'a> Input<'a> {
    fn timestamp(&mut self) -> Option<i64> {
        self.rest.split_off(..8)?.try_into().ok().map(i64::from_le_bytes)
    }

    fn figure(&mut self) -> Option<u64> {
        self.timestamp().map(i64::cast_unsigned).filter(|&figure| figure < MAX_FIGURE)
    }

    fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.figure()?.try_into().ok()?;
        self.rest.split_off(..length)
    }

    fn list<T>(&mut self, read: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..self.figure()?).map(|_| read(self)).collect()
    }

    fn catalog(&mut self) -> Option<Catalog> {
        let (log_start, highest_timestamp) = (self.figure()?, self.timestamp()?);
        let epoch = self.figure()?;
        self.folder.next_number.store(self.figure()?, Relaxed);
        let tables = self.list(Self::table)?.into_iter().collect();
        Some(Catalog { tables, log_start, highest_timestamp, epoch })
    }

    fn table(&mut self) -> Option<(TableRef, Table)> {
        let name = str::from_utf8(self.bytes()?).ok()?.parse().ok()?;
        let table = Table {
            metadata: Bytes::copy_from_slice(self.bytes()?),
            id: TableId(self.figure()?),
            is_retained: self.figure()? != 0,
            log_start: self.figure()?,
            runs: self.list(Self::run)?,
        };
        Some((name, table))
    }

    fn run(&mut self) -> Option<Arc<Run>> {
        let hidden_bytes = self.figure()?;
        let (files, mut tombstones) = (self.list(Self::file)?, self.list(Self::file)?);
        let is_sound = files.is_sorted_by(|a, b| a.contents.last_row < b.contents.first_row)
            && tombstones.len() <= 1;
        is_sound.then(|| Arc::new(Run::new(files, tombstones.pop(), hidden_bytes)))
    }

    fn file(&mut self) -> Option<Arc<TableFile>> {
        let (number, size_bytes, index_bytes) = (self.figure()?, self.figure()?, self.figure()?);
        let contents = Contents {
            first_row: self.bytes()?.into(),
            last_row: self.bytes()?.into(),
            oldest_timestamp: self.timestamp()?,
            newest_timestamp: self.timestamp()?,
            cells: self.figure()?,
            versions: self.figure()?,
            marked_cells: self.figure()?,
            raw_bytes: self.figure()?,
            superseded_bytes: self.figure()?,
        };
        let is_sound = contents.first_row <= contents.last_row
            && number < self.folder.next_number.load(Relaxed);
        is_sound.then(|| {
            Arc::new(TableFile::new(self.folder, number, size_bytes, index_bytes, contents))
        })
    }
}
