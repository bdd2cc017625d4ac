//! Records, codecs and shortcuts that the tests share.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use stratal_vfs::Vfs;
use stratal_vfs::sim::SimDisk;
use stratal_wal::{
    Codec, CodecError, Encoding, Error, Log, LogOptions, Record, Repository, RepositoryOptions,
    Result, Update,
};

pub(crate) const DIR: &str = "wal";

pub(crate) type Replayed = Vec<(u64, Vec<u8>)>;

pub(crate) fn on(disk: &SimDisk) -> LogOptions {
    LogOptions { vfs: disk.shared(), ..LogOptions::default() }
}

pub(crate) fn small_segments(disk: &SimDisk) -> LogOptions {
    LogOptions { segment_bytes: 1000, ..on(disk) }
}

pub(crate) fn open_log_in(dir: impl AsRef<Path>, options: LogOptions) -> Result<(Log, Replayed)> {
    let mut replayed = Vec::new();
    let log = Log::open(dir, options, |sequence, record| {
        replayed.push((sequence, record.to_vec()));
        Ok::<_, Error>(())
    })?;
    Ok((log, replayed))
}

pub(crate) fn open_log(options: LogOptions) -> Log {
    open_log_in(DIR, options).unwrap().0
}

pub(crate) fn replay(options: LogOptions) -> Result<Replayed> {
    Ok(open_log_in(DIR, options)?.1)
}

/// The 100 bytes that tests put at a sequence number.
pub(crate) fn record(sequence: u64) -> Vec<u8> {
    format!("{sequence:>100}").into_bytes()
}

pub(crate) fn records(sequences: impl IntoIterator<Item = u64>) -> Replayed {
    sequences.into_iter().map(|sequence| (sequence, record(sequence))).collect()
}

/// Appends `count` records, each durably.
pub(crate) fn fill(log: &Log, count: u64) {
    for _ in 0..count {
        log.append(&record(log.next_sequence())).unwrap().wait().unwrap();
    }
}

/// The size of the frame of one [`record`].
pub(crate) const FRAME_BYTES: u64 = 136;

pub(crate) fn segment_files(disk: &SimDisk) -> Vec<PathBuf> {
    disk.files().into_iter().filter(|path| path.extension() == Some("log".as_ref())).collect()
}

pub(crate) fn overwrite(disk: &SimDisk, path: impl AsRef<Path>, offset: u64, bytes: &[u8]) {
    disk.open_writable(path.as_ref()).unwrap().write_all_at(bytes, offset).unwrap();
}

pub(crate) fn contents(disk: &SimDisk) -> Vec<(Vec<u8>, PathBuf)> {
    disk.files().into_iter().map(|path| (disk.read(&path).unwrap(), path)).collect()
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Note {
    pub(crate) id: u32,
    pub(crate) text: String,
}

impl Record for Note {
    type Id = u32;

    fn id(&self) -> &u32 {
        &self.id
    }
}

pub(crate) fn note(id: u32, text: impl Into<String>) -> Note {
    Note { id, text: text.into() }
}

pub(crate) fn create(id: u32, text: impl Into<String>) -> Update<Note> {
    Update::Create(note(id, text))
}

/// Logs added text as an edit, so an edit that is replayed twice, or skipped, shows.
pub(crate) struct NoteCodec;

impl NoteCodec {
    pub(crate) const REFUSED_TEXT: &str = "refuse this";
    pub(crate) const PANICKING_TEXT: &str = "panic at this";
}

impl Codec<Note> for NoteCodec {
    fn encoding(&self) -> Encoding {
        Encoding::new("note", 1)
    }

    fn encode(&self, note: &Note, out: &mut Vec<u8>) -> Result<(), CodecError> {
        self.encode_id(&note.id, out)?;
        out.extend_from_slice(note.text.as_bytes());
        assert_ne!(note.text, Self::PANICKING_TEXT);
        if note.text == Self::REFUSED_TEXT { Err("refused".into()) } else { Ok(()) }
    }

    fn decode(&self, bytes: &[u8]) -> Result<Note, CodecError> {
        let (id, text) = bytes.split_at_checked(4).ok_or("short note")?;
        Ok(note(self.decode_id(id)?, str::from_utf8(text)?))
    }

    fn encode_id(&self, id: &u32, out: &mut Vec<u8>) -> Result<(), CodecError> {
        out.extend_from_slice(&id.to_le_bytes());
        Ok(())
    }

    fn decode_id(&self, bytes: &[u8]) -> Result<u32, CodecError> {
        Ok(u32::from_le_bytes(bytes.try_into()?))
    }

    fn encode_edit(&self, old: &Note, new: &Note, out: &mut Vec<u8>) -> Result<bool, CodecError> {
        let added = new.text.strip_prefix(&old.text);
        Ok(added.map(|added| out.extend_from_slice(added.as_bytes())).is_some())
    }

    fn decode_edit(&self, old: &Note, added: &[u8]) -> Result<Note, CodecError> {
        Ok(note(old.id, old.text.clone() + str::from_utf8(added)?))
    }
}

/// Options under which only the test takes checkpoints.
pub(crate) fn manual(log: LogOptions) -> RepositoryOptions {
    RepositoryOptions { log, checkpoint_after_bytes: None, listener: None }
}

pub(crate) fn try_open_notes(log: LogOptions) -> Result<Repository<Note>> {
    Repository::open(DIR, NoteCodec, manual(log))
}

pub(crate) fn open_notes(disk: &SimDisk) -> Repository<Note> {
    try_open_notes(on(disk)).unwrap()
}

/// All that a repository of notes holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Held {
    pub(crate) notes: BTreeMap<u32, String>,
    pub(crate) locations: BTreeSet<String>,
}

impl Held {
    pub(crate) fn new(notes: &[(u32, &str)], locations: &[&str]) -> Self {
        Self {
            notes: notes.iter().map(|&(id, text)| (id, text.to_owned())).collect(),
            locations: locations.iter().map(|&location| location.to_owned()).collect(),
        }
    }

    /// Also checks that lookups agree with iteration.
    pub(crate) fn by(repository: &Repository<Note>) -> Self {
        let mut notes = BTreeMap::new();
        for note in repository.records().iter() {
            assert_eq!(repository.get(&note.id).as_deref(), Some(note));
            notes.insert(note.id, note.text.clone());
        }
        assert_eq!(repository.len(), notes.len());
        Self { notes, locations: repository.swap_locations() }
    }

    pub(crate) fn on(disk: &SimDisk) -> Self {
        Self::by(&open_notes(disk))
    }
}
