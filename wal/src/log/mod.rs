//! The log.

mod active;
mod appender;
mod folders;
mod group;
mod options;
mod reader;
mod recovery;
mod scan;
mod shared;
mod ticket;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use stratal_vfs::DirLock;

use self::appender::Appender;
pub(crate) use self::folders::{Folders, claim};
use self::group::GroupCommit;
pub use self::options::LogOptions;
pub use self::reader::Reader;
use self::recovery::Recovered;
use self::shared::Shared;
pub use self::ticket::Ticket;
use crate::format::{FrameBuilder, Kind};
use crate::{Error, Result};

/// From this size on, a second write costs less than copying a record behind its header.
const UNCOPIED_RECORD_BYTES: usize = 64 << 10;

/// Bounds the open files, and the work after a crash, of a caller that never waits.
const MAX_UNSYNCED_SEGMENTS: usize = 64;

/// An append-only sequence of records, numbered from 1, in a folder that it owns.
///
/// An appended record survives the death of the process at once, and power loss once its [`Ticket`]
/// has been waited for. After a crash the log holds a prefix of what was appended.
///
/// Clones share the log. Dropping the last one closes it.
#[derive(Clone)]
pub struct Log {
    handle: Arc<Handle>,
}

/// Apart from [`Shared`], so that tickets do not keep the log open.
struct Handle {
    shared: Arc<Shared>,
    options: LogOptions,
}

impl Log {
    /// Opens or creates the log in `dir`, lending each record and its sequence number to `replay`.
    ///
    /// Once this returns, all that was replayed is durable and any torn tail is gone.
    ///
    /// # Errors
    /// [`Error::Locked`] if the log is open, [`Error::Corrupt`] or [`Error::Missing`] if synced
    /// records are damaged, or the first error of `replay`. In these cases the log is unchanged.
    pub fn open<E: From<Error>>(
        dir: impl AsRef<Path>,
        options: LogOptions,
        mut replay: impl FnMut(u64, &[u8]) -> Result<(), E>,
    ) -> Result<Self, E> {
        options.validate()?;
        let lock = claim(&*options.vfs, dir.as_ref())?;
        Self::open_locked(dir.as_ref(), lock, options, Kind::Log, |reader| {
            while let Some((sequence, record)) = reader.next_record()? {
                replay(sequence, record)?;
            }
            Ok(())
        })
    }

    /// `replay` must read to the end of the log.
    pub(crate) fn open_locked<E: From<Error>>(
        dir: &Path,
        lock: DirLock,
        options: LogOptions,
        kind: Kind,
        replay: impl FnOnce(&mut Reader) -> Result<(), E>,
    ) -> Result<Self, E> {
        recovery::create_if_new(dir, &options, kind)?;
        let mut reader = Reader::open(dir, options.clone())?;
        reader.scan.manifest.require(kind)?;
        // We hold the lock. A second scan would start later, and the repair would drop what it skips.
        reader.scan.may_race = false;
        replay(&mut reader)?;
        let Recovered { manifest, active, extra_locks: mut locks } =
            recovery::repair(&reader.scan)?;
        locks.push(lock);

        let mut appender = Appender::new(&options, manifest.marker, manifest.synced, active);
        appender.frame_bytes = reader.frame_bytes;
        let shared = Shared {
            folders: reader.scan.folders,
            appender: Mutex::new(appender),
            group: GroupCommit::new(manifest.synced),
            manifest: Mutex::new(manifest),
            locks: Mutex::new(locks),
            #[cfg(feature = "tokio")]
            async_turn: tokio::sync::Mutex::default(),
        };
        Ok(Self { handle: Arc::new(Handle { shared: Arc::new(shared), options }) })
    }

    /// Hands a record to the operating system. It syncs only if 64 full segments await that.
    ///
    /// # Errors
    /// [`Error::TooLarge`], which changes nothing, or [`Error::Stopped`].
    pub fn append(&self, record: &[u8]) -> Result<Ticket> {
        if record.len() < UNCOPIED_RECORD_BYTES {
            self.append_with(&[], |frame| frame.push(record))
        } else {
            self.append_with(record, |frame| frame.push_prefix(record.len()))
        }
    }

    /// Appends records with one write and consecutive numbers. A crash keeps all of them or none.
    ///
    /// The iterator runs under the append lock, so it must not use the log.
    ///
    /// # Errors
    /// As for [`Log::append`].
    pub fn append_batch(&self, records: impl IntoIterator<Item: AsRef<[u8]>>) -> Result<Ticket> {
        self.append_with(&[], |frame| {
            records.into_iter().try_for_each(|record| frame.push(record.as_ref()))
        })
    }

    /// Appends the frame that `build` makes, of which `tail` is the uncopied end.
    pub(crate) fn append_with(
        &self,
        tail: &[u8],
        build: impl FnOnce(&mut FrameBuilder) -> Result<()>,
    ) -> Result<Ticket> {
        let shared = &self.handle.shared;
        let mut appender = shared.appender.lock();
        appender.check_open()?;
        appender.frame.clear();
        build(&mut appender.frame)?;
        let mut partition = 0;
        if appender.frame.records() > 0 {
            let written = appender.write_frame(&shared.folders, shared.group.synced(), tail);
            partition = written.map_err(|error| appender.stop(error))?;
        }
        let ticket = Ticket { shared: Arc::clone(shared), sequence: appender.next - 1, partition };
        if appender.unsynced_segments() >= MAX_UNSYNCED_SEGMENTS {
            drop(appender);
            ticket.wait()?;
        }
        Ok(ticket)
    }

    /// A ticket for all that has been appended so far.
    ///
    /// # Errors
    /// [`Error::Stopped`] or [`Error::Closed`].
    pub fn ticket(&self) -> Result<Ticket> {
        self.append_with(&[], |_| Ok(()))
    }

    /// Blocks until all that has been appended so far survives power loss.
    ///
    /// # Errors
    /// [`Error::Stopped`] or [`Error::Closed`].
    pub fn sync(&self) -> Result<()> {
        self.ticket()?.wait()
    }

    /// The sequence number of the first record that has not been dropped.
    pub fn first_sequence(&self) -> u64 {
        self.handle.shared.manifest.lock().start
    }

    /// The sequence number that the next record will get.
    pub fn next_sequence(&self) -> u64 {
        self.handle.shared.appender.lock().next
    }

    /// The size on disk of the records replayed at opening and appended since. Drops do not lower it.
    pub fn written_bytes(&self) -> u64 {
        self.handle.shared.appender.lock().frame_bytes
    }

    pub(crate) fn folders(&self) -> &Folders {
        &self.handle.shared.folders
    }

    pub(crate) fn marker(&self) -> u32 {
        self.handle.shared.manifest.lock().marker
    }

    /// Reads from `sequence` on, while appends continue.
    ///
    /// # Errors
    /// As for [`Reader::open`].
    pub fn read_from(&self, sequence: u64) -> Result<Reader> {
        let options = LogOptions { resume_from: Some(sequence), ..self.handle.options.clone() };
        Reader::open(self.handle.shared.folders.home(), options)
    }

    /// Durably forgets the records below `sequence`, whose tickets then count as durable, and syncs
    /// the rest. Emptied segments are removed, or kept to be overwritten: never hard-link one.
    ///
    /// # Errors
    /// [`Error::InvalidArgument`] if `sequence` is past [`Log::next_sequence`], [`Error::Stopped`],
    /// or [`Error::Io`] if only the removal failed, which the next opening repeats.
    pub fn drop_before(&self, sequence: u64) -> Result<()> {
        self.handle.shared.drop_before(sequence)
    }

    /// Syncs, gives back unused room and unlocks the folder, for all clones. Unlike a drop, it
    /// reports failure.
    ///
    /// # Errors
    /// [`Error::Stopped`], [`Error::Closed`], or [`Error::Io`] if only the removal of a spare file
    /// failed. The folder is unlocked all the same.
    pub fn close(self) -> Result<()> {
        self.handle.shared.close()
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // A log that fails to close is recovered like one that crashed.
        let _ = self.shared.close();
    }
}

impl fmt::Debug for Log {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Log")
            .field("dir", &self.handle.shared.folders.home())
            .finish_non_exhaustive()
    }
}
