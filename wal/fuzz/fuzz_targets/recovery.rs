//! Builds a repository, damages its files, and inspects, salvages and reopens it.
//!
//! Nothing may panic or hang. Unless the damage comes with fresh checksums, what opens is a state
//! that the repository once had, and a salvaged copy always opens.

#![no_main]

use std::collections::BTreeMap;
use std::path::Path;

use arbitrary::Arbitrary;
use crc32c::crc32c;
use stratal_vfs::Vfs;
use stratal_vfs::sim::SimDisk;
use stratal_wal::inspect::{AfterLoss, info, salvage, verify};
use stratal_wal::{
    Codec, CodecError, Encoding, Error, LogOptions, Record, Repository, RepositoryOptions, Update,
};

#[derive(Arbitrary, Debug)]
struct Input {
    partitions: u8,
    segment_bytes: u8,
    steps: Vec<Step>,
    closed: bool,
    /// Each with the number of its file.
    damage: Vec<(u8, Damage)>,
    forged: bool,
}

#[derive(Arbitrary, Debug)]
enum Step {
    Append { id: u8, byte: u8, force_sync: bool },
    SwapOut(u8),
    Checkpoint,
}

#[derive(Arbitrary, Debug)]
enum Damage {
    Overwrite { at: u16, bytes: Vec<u8> },
    Copy { from: u16, to: u16, length: u8 },
    Cut(u16),
    Remove,
    Rename { first: u8, partition: u8, partitions: u8 },
}

/// Its first byte is its id, and an edit adds one byte.
struct Bytes(Vec<u8>);

impl Record for Bytes {
    type Id = u8;

    fn id(&self) -> &u8 {
        &self.0[0]
    }
}

struct BytesCodec;

impl Codec<Bytes> for BytesCodec {
    fn encoding(&self) -> Encoding {
        Encoding::new("bytes", 1)
    }

    fn encode(&self, record: &Bytes, out: &mut Vec<u8>) -> Result<(), CodecError> {
        out.extend(&record.0);
        Ok(())
    }

    fn decode(&self, bytes: &[u8]) -> Result<Bytes, CodecError> {
        self.decode_id(bytes).map(|_| Bytes(bytes.to_vec()))
    }

    fn encode_id(&self, id: &u8, out: &mut Vec<u8>) -> Result<(), CodecError> {
        out.push(*id);
        Ok(())
    }

    fn decode_id(&self, bytes: &[u8]) -> Result<u8, CodecError> {
        Ok(*bytes.first().ok_or("no id")?)
    }

    fn encode_edit(&self, old: &Bytes, new: &Bytes, out: &mut Vec<u8>) -> Result<bool, CodecError> {
        out.extend(&new.0[old.0.len()..]);
        Ok(true)
    }

    fn decode_edit(&self, old: &Bytes, added: &[u8]) -> Result<Bytes, CodecError> {
        Ok(Bytes([&old.0, added].concat()))
    }
}

type Held = BTreeMap<u8, Vec<u8>>;

fn open(dir: &str, log: &LogOptions) -> Result<Repository<Bytes>, Error> {
    let log = log.clone();
    let options = RepositoryOptions { log, checkpoint_after_bytes: None, listener: None };
    Repository::open(dir, BytesCodec, options)
}

fn held(repository: &Repository<Bytes>) -> Held {
    repository.records().iter().map(|record| (*record.id(), record.0.clone())).collect()
}

/// Returns the states that may come back.
fn take_steps(repository: &Repository<Bytes>, steps: &[Step]) -> Result<Vec<Held>, Error> {
    let mut history = vec![Held::new()];
    for step in steps.iter().take(40) {
        match *step {
            Step::Append { id, byte, force_sync } => {
                let mut bytes = repository.get(&(id % 8)).map_or(vec![id % 8], |it| it.0.clone());
                bytes.push(byte);
                repository.update([Update::Update(Bytes(bytes))], force_sync)?;
            }
            Step::SwapOut(id) => {
                let swap = Update::SwapOut { id: id % 8, location: id.to_string() };
                repository.update([swap, Update::SwapFileDeleted("0".into())], false)?;
            }
            Step::Checkpoint => {
                repository.checkpoint()?;
                history.clear();
            }
        }
        history.push(held(repository));
    }
    Ok(history)
}

fn harm(disk: &SimDisk, path: &Path, damage: &Damage, forged: bool) -> std::io::Result<()> {
    let mut bytes = disk.read(path)?;
    let size = bytes.len();
    let within = |at: &u16| usize::from(*at) % (size + 1);
    disk.remove_file(path)?;
    let mut path = path.to_owned();
    match damage {
        Damage::Overwrite { at, bytes: new } => {
            bytes.splice(within(at)..size.min(within(at) + new.len()), new.iter().copied());
        }
        Damage::Copy { from, to, length } => {
            let length = usize::from(*length).min(size - within(from).max(within(to)));
            bytes.copy_within(within(from)..within(from) + length, within(to));
        }
        Damage::Cut(at) => bytes.truncate(within(at)),
        Damage::Remove => return Ok(()),
        Damage::Rename { first, partition, partitions } => {
            path.set_file_name(format!("{first:020}-{}of{}.log", partition % 4, partitions % 4));
        }
    }
    if forged {
        fix_checksums(&path, &mut bytes);
    }
    disk.create(&path).map_or(Ok(()), |file| file.write_all_at(&bytes, 0))
}

fn fix_checksums(path: &Path, mut bytes: &mut [u8]) {
    let seal = |bytes: &mut [u8]| {
        if let Some((body, checksum)) = bytes.split_last_chunk_mut() {
            *checksum = crc32c(body).to_le_bytes();
        }
    };
    if path.ends_with("manifest") {
        return seal(bytes);
    }
    while let Some((header, rest)) = bytes.split_first_chunk_mut::<32>() {
        let length = u32::from_le_bytes([header[4], header[5], header[6], header[7]]) as usize;
        let (payload, rest) = rest.split_at_mut(length.min(rest.len()));
        header[24..28].copy_from_slice(&crc32c(payload).to_le_bytes());
        seal(header);
        bytes = rest;
    }
}

libfuzzer_sys::fuzz_target!(|input: Input| {
    fastrand::seed(0);
    let disk = SimDisk::new(0);
    let options = LogOptions {
        vfs: disk.shared(),
        partitions: 1 + u32::from(input.partitions % 3),
        segment_bytes: 1 + 2 * u64::from(input.segment_bytes),
        ..LogOptions::default()
    };
    let repository = open("wal", &options).unwrap();
    let mut history = take_steps(&repository, &input.steps).unwrap();
    if input.closed {
        drop(repository);
        history.drain(..history.len() - 1);
    }

    let disk = disk.after_process_crash();
    for (file, damage) in input.damage.iter().take(4) {
        if let Some(path) = disk.files().get(usize::from(*file % 16)) {
            harm(&disk, path, damage, input.forged).unwrap();
        }
    }
    let options = LogOptions { vfs: disk.shared(), ..options };
    // A folder that has lost all its files is a new one.
    if !disk.exists("wal/manifest".as_ref()).unwrap() {
        history = vec![Held::new()];
    }

    let _ = info("wal", &options);
    let verified = verify("wal", &options);
    if salvage("wal", "copy", AfterLoss::Continue, &options).is_ok() {
        let opened = open("copy", &options);
        assert!(input.forged || opened.is_ok(), "{opened:?}");
    }
    match open("wal", &options) {
        Ok(repository) => {
            assert!(input.forged || history.contains(&held(&repository)));
            repository.update([Update::Create(Bytes(vec![9]))], true).unwrap();
            let expected = held(&repository);
            drop(repository);
            assert!(input.forged || held(&open("wal", &options).unwrap()) == expected);
        }
        Err(error) => assert!(input.forged || verified.is_err(), "verify missed: {error}"),
    }
});
