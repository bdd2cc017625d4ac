use std::net::IpAddr;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use stratal_vfs::sim::{Fault, SimDisk};
use stratal_wal::inspect::{info, verify};
use stratal_wal::{
    Codec, CodecError, Encoding, Error, Record, Repository, Result, SerdeCodec, Update,
};

use crate::support::*;

#[test]
fn an_edit_logs_only_the_difference() {
    let disk = SimDisk::new(0);
    let repository = open_notes(&disk);
    let long = "x".repeat(10_000);
    repository.update([create(1, &long)], false).unwrap();
    let size = || verify(DIR, &on(&disk)).unwrap().bytes;
    let before = size();
    repository.update([Update::Update(note(1, long + "!"))], false).unwrap();
    assert_eq!(size() - before, 46);
    assert_eq!(Held::on(&disk.after_process_crash()), Held::by(&repository));
}

/// Masks the text with the byte in its header, and knows all its forerunners.
struct Masked {
    version: u32,
    mask: u8,
}

impl Codec<Note> for Masked {
    fn encoding(&self) -> Encoding {
        Encoding { header: vec![self.mask], ..Encoding::new("masked", self.version) }
    }

    fn encode(&self, note: &Note, out: &mut Vec<u8>) -> Result<(), CodecError> {
        self.encode_id(&note.id, out)?;
        out.extend(note.text.bytes().map(|byte| byte ^ self.mask));
        Ok(())
    }

    fn decode(&self, bytes: &[u8]) -> Result<Note, CodecError> {
        let text = String::from_utf8(bytes[4..].iter().map(|byte| byte ^ self.mask).collect())?;
        Ok(note(self.decode_id(&bytes[..4])?, text))
    }

    fn encode_id(&self, id: &u32, out: &mut Vec<u8>) -> Result<(), CodecError> {
        NoteCodec.encode_id(id, out)
    }

    fn decode_id(&self, bytes: &[u8]) -> Result<u32, CodecError> {
        NoteCodec.decode_id(bytes)
    }

    fn predecessor(&self, stored: &Encoding) -> Option<Box<dyn Codec<Note>>> {
        match (stored.name.as_str(), stored.header.as_slice()) {
            ("note", _) => Some(Box::new(NoteCodec)),
            ("masked", &[mask]) => Some(Box::new(Masked { version: stored.version, mask })),
            _ => None,
        }
    }
}

fn open_masked(disk: &SimDisk, version: u32, mask: u8) -> Result<Repository<Note>> {
    Repository::open(DIR, Masked { version, mask }, manual(on(disk)))
}

#[test]
fn the_name_the_header_and_the_version_can_change_but_not_go_back() {
    let disk = SimDisk::new(0);
    open_notes(&disk).update([create(0, "text")], false).unwrap();
    for (id, (version, mask)) in (1..).zip([(1, 0x20), (1, 0x01), (2, 0x02)]) {
        let repository = open_masked(&disk, version, mask).unwrap();
        assert_eq!(Held::by(&repository).notes, (0..id).map(|id| (id, "text".into())).collect());
        repository.update([create(id, "text")], false).unwrap();
    }
    let stored = info(DIR, &on(&disk)).unwrap().snapshot.unwrap().encoding;
    assert_eq!(stored, Masked { version: 2, mask: 2 }.encoding());

    let before = contents(&disk);
    for refused in [open_masked(&disk, 1, 2), try_open_notes(on(&disk))] {
        assert!(matches!(refused, Err(Error::UnsupportedEncoding { .. })));
    }
    assert_eq!(contents(&disk), before);
}

#[test]
fn a_change_of_codec_survives_a_crash_at_any_call() {
    let old = SimDisk::new(0);
    let repository = open_notes(&old);
    repository.update([create(1, "a")], false).unwrap();
    repository.update([Update::Update(note(1, "ab"))], true).unwrap();
    for call in 0.. {
        let disk = old.after_process_crash();
        disk.inject(Fault::crash().after(call));
        let finished = open_masked(&disk, 1, 1).is_ok();
        for _ in 0..5 {
            let found = Held::by(&open_masked(&disk.after_power_loss(), 1, 1).unwrap());
            assert_eq!(found, Held::new(&[(1, "ab")], &[]));
        }
        if finished {
            return assert!(call > 20);
        }
    }
}

/// A user, whose other fields change from one release of a program to the next.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct User<F> {
    name: String,
    fields: F,
}

impl<F: Send + Sync + 'static> Record for User<F> {
    type Id = String;

    fn id(&self) -> &String {
        &self.name
    }
}

#[derive(Serialize, Deserialize)]
struct First {
    age: u8,
    removed: bool,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct WithDefault {
    #[serde(default)]
    emails: Vec<String>,
    age: u32,
}

#[derive(Debug, Serialize, Deserialize)]
struct WithRequired {
    email: String,
}

fn open_users<F>(disk: &SimDisk) -> Result<Repository<User<F>>>
where
    F: Serialize + DeserializeOwned + Send + Sync + 'static,
{
    Repository::open(DIR, SerdeCodec, manual(on(disk)))
}

#[test]
fn serde_files_open_after_a_defaulted_field_is_added() {
    let disk = SimDisk::new(0);
    let user = |name: &str, age| User { name: name.into(), fields: First { age, removed: true } };
    let repository = open_users(&disk).unwrap();
    repository.update([user("ada", 36), user("gone", 1)].map(Update::Create), false).unwrap();
    repository.checkpoint().unwrap();
    let batch = [Update::Create(user("alan", 41)), Update::Delete("gone".into())];
    repository.update(batch, false).unwrap();
    drop(repository);

    let error = open_users::<WithRequired>(&disk).unwrap_err();
    assert!(matches!(&error, Error::Decode { file, .. } if file.ends_with("snapshot")));
    assert!(error.to_string().contains("missing field `email`"), "{error}");

    let repository = open_users::<WithDefault>(&disk).unwrap();
    assert_eq!(repository.len(), 2);
    for (name, age) in [("ada", 36), ("alan", 41)] {
        assert_eq!(repository.get(name).unwrap().fields, WithDefault { emails: vec![], age });
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Login {
    Remote { from: IpAddr },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Session {
    host: IpAddr,
    first: Login,
    #[serde(flatten)]
    last: Login,
}

#[test]
fn serde_reads_back_an_address_in_a_tagged_enum_or_a_flattened_field() {
    let disk = SimDisk::new(0);
    let host = IpAddr::from([192, 0, 2, 1]);
    let login = Login::Remote { from: host };
    let fields = Session { host, first: login.clone(), last: login };
    let user = User { name: "ada".into(), fields: fields.clone() };
    open_users(&disk).unwrap().update([Update::Create(user)], true).unwrap();
    assert_eq!(open_users::<Session>(&disk).unwrap().get("ada").unwrap().fields, fields);
}
