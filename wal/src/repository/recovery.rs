//! Rebuilding the state from the snapshot and the log.

use std::path::Path;

use stratal_vfs::DirLock;

use super::entries;
use super::state::State;
use crate::format::{Kind, Manifest, Payload, SNAPSHOT_FILE_NAME, SnapshotReader};
use crate::{Codec, Encoding, Error, Log, LogOptions, Record, Result};

pub(super) struct Recovered<T> {
    pub(super) log: Log,
    pub(super) state: State<T>,
    /// The first log record that the snapshot lacks; or `None` if a snapshot in the codec's own
    /// encoding must be written before any update.
    pub(super) resume_from: Option<u64>,
}

pub(super) fn recover<T: Record>(
    dir: &Path,
    lock: DirLock,
    codec: &dyn Codec<T>,
    mut options: LogOptions,
) -> Result<Recovered<T>> {
    let mut state = State::new();
    let Some(mut snapshot) = open_snapshot(dir, &options)? else {
        let log = Log::open_locked(dir, lock, options, Kind::Repository, |reader| {
            // A repository has its first snapshot before it takes any update.
            let is_new = reader.next_record()?.is_none() && reader.next_sequence() == 1;
            if is_new { Ok(()) } else { Err(Error::Missing { file: dir.join(SNAPSHOT_FILE_NAME) }) }
        })?;
        return Ok(Recovered { log, state, resume_from: None });
    };

    let is_current = snapshot.summary.encoding == codec.encoding();
    let predecessor = predecessor(codec, &snapshot.summary.encoding)?;
    let codec = predecessor.as_deref().unwrap_or(codec);
    let mut batch = Vec::new();
    // No two entries of a frame share an id, so all can be read before any is applied.
    let mut apply =
        |state: &mut State<T>, payload: Payload<'_>| {
            for entry in payload.records() {
                batch.push(entries::decode(codec, state, entry).map_err(|cause| {
                    Error::Decode { file: payload.file.to_owned(), offset: payload.offset, cause }
                })?);
            }
            state.apply(&mut batch);
            Ok::<_, Error>(())
        };

    snapshot.for_each(|payload| apply(&mut state, payload))?;
    // A new snapshot would not be rid of the framing and the swap locations.
    state.usage.obsolete_bytes = 0;
    options.resume_from = Some(snapshot.summary.resume_from);
    let log = Log::open_locked(dir, lock, options, Kind::Repository, |reader| {
        while let Some(payload) = reader.next_payload()? {
            apply(&mut state, payload)?;
        }
        Ok::<_, Error>(())
    })?;
    Ok(Recovered { log, state, resume_from: is_current.then_some(snapshot.summary.resume_from) })
}

fn open_snapshot(dir: &Path, options: &LogOptions) -> Result<Option<SnapshotReader>> {
    if !options.vfs.exists(&dir.join(SNAPSHOT_FILE_NAME))? {
        return Ok(None);
    }
    let manifest = Manifest::read(&*options.vfs, dir)?;
    manifest.require(Kind::Repository)?;
    SnapshotReader::open(&*options.vfs, dir, manifest.marker)
}

/// The codec that reads `stored`, unless `codec` itself does.
fn predecessor<T: Record>(
    codec: &dyn Codec<T>,
    stored: &Encoding,
) -> Result<Option<Box<dyn Codec<T>>>> {
    let current = codec.encoding();
    let lost_in_salvage = *stored == Encoding::default();
    if *stored == current || lost_in_salvage {
        return Ok(None);
    }
    let is_newer = stored.name == current.name && stored.version > current.version;
    match if is_newer { None } else { codec.predecessor(stored) } {
        None => Err(Error::UnsupportedEncoding {
            stored: stored.clone().into(),
            current: current.into(),
        }),
        found => Ok(found),
    }
}
