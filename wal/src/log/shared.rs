//! What a log's handles and tickets share, and the steps that make records durable.
//!
//! Only the leader of a group-commit round syncs or touches the manifest. It holds the append lock
//! just long enough to take what is pending, so appends go on during a sync.

use std::io;

use parking_lot::Mutex;
use stratal_vfs::DirLock;

use super::appender::{Appender, Pending};
use super::folders::Folders;
use super::group::GroupCommit;
use crate::format::{Manifest, Segment};
use crate::{Error, Result};

#[derive(Debug)]
pub(super) struct Shared {
    pub(super) folders: Folders,
    pub(super) appender: Mutex<Appender>,
    pub(super) group: GroupCommit,
    pub(super) manifest: Mutex<Manifest>,
    pub(super) locks: Mutex<Vec<DirLock>>,
    /// Lets one awaiting task at a time take a blocking thread.
    #[cfg(feature = "tokio")]
    pub(super) async_turn: tokio::sync::Mutex<()>,
}

impl Shared {
    pub(super) fn wait(&self, sequence: u64) -> Result<()> {
        self.group.wait(sequence, || {
            let pending = self.take_pending(|appender| appender.check_open())?;
            self.commit(pending, |_| {})
        })
    }

    pub(super) fn drop_before(&self, start: u64) -> Result<()> {
        let mut dropped = Vec::new();
        self.group.exclusively(|| {
            let pending = self.take_pending(|appender| {
                appender.check_open()?;
                if start > appender.next {
                    return Err(Error::InvalidArgument(
                        "cannot drop records that have not been appended",
                    ));
                }
                if start == appender.next {
                    appender.end_segment();
                }
                Ok(())
            })?;
            let end = pending.end;
            self.commit(pending, |manifest| {
                manifest.start = manifest.start.max(start);
                let segments = &mut manifest.segments;
                let count = if start == end {
                    segments.len()
                } else {
                    Segment::count_before(segments, start)
                };
                dropped.extend(segments.drain(..count));
            })
        })?;
        for path in dropped.into_iter().flat_map(|segment| self.folders.paths(segment)) {
            let size = self.folders.vfs.metadata(&path)?.size;
            let unwanted = self.appender.lock().offer_spare(path, size);
            self.folders.remove(unwanted)?;
        }
        Ok(())
    }

    pub(super) fn close(&self) -> Result<()> {
        let mut spares = Vec::new();
        let closed = self.group.exclusively(|| {
            let pending =
                self.take_pending(|appender| appender.close().map(|files| spares = files))?;
            let end = pending.end;
            // With `synced` at the end, damage to even the last record is told from a torn tail.
            self.commit(pending, |manifest| {
                manifest.synced = end;
                if manifest.segments.is_empty() {
                    manifest.extra_dirs = 0;
                }
            })
        });
        let removed = closed.and_then(|()| Ok(self.folders.remove(spares)?));
        self.locks.lock().clear();
        removed
    }

    fn take_pending(&self, prepare: impl FnOnce(&mut Appender) -> Result<()>) -> Result<Pending> {
        let mut appender = self.appender.lock();
        prepare(&mut appender)?;
        Ok(appender.take_pending())
    }

    /// Makes `pending` durable, with a change to the manifest. A failure stops the log.
    fn commit(&self, pending: Pending, edit: impl FnOnce(&mut Manifest)) -> Result<u64> {
        self.try_commit(&pending, edit).map_err(|error| self.appender.lock().stop(error))?;
        Ok(pending.end)
    }

    fn try_commit(&self, pending: &Pending, edit: impl FnOnce(&mut Manifest)) -> io::Result<()> {
        let mut recorded = self.manifest.lock();
        let mut manifest = recorded.clone();
        manifest.segments.extend(&pending.young);
        edit(&mut manifest);

        // A segment that this very commit drops need never reach the disk.
        for unsynced in
            pending.unsynced.iter().filter(|file| file.segment.first >= manifest.first_segment())
        {
            unsynced.file.sync()?;
        }
        if !pending.young.is_empty() {
            self.folders.sync()?;
        }
        if manifest != *recorded {
            manifest.synced = pending.end;
            manifest.write(&self.folders.vfs, self.folders.home())?;
            *recorded = manifest;
        }
        Ok(())
    }
}
