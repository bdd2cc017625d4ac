//! The bytes on disk stay as documented, and files of each format version keep opening.

use std::path::Path;

use crc32c::crc32c;
use stratal_vfs::Vfs;
use stratal_vfs::sim::SimDisk;
use stratal_wal::{Error, Update};

use crate::support::*;

/// The worked example of `docs/formats/wal.md`.
const VERSION_1: [(&str, &str); 3] = [
    (
        "manifest",
        "535452415457414c 01000000 b1bed1b6 0200000000000000 0300000000000000 00000000 01000000 \
         0200000000000000 01000000 7289f89d",
    ),
    (
        "snapshot",
        "4e412e49 21000000 0100000000000000 0000000000000000 01edbf20 43e2bdee \
         1d000000 00 0200000000000000 0100000000000000 01000000 04000000 6e6f7465 \
         4e412e49 0b000000 0200000000000000 0000000000000000 d99406aa 218009f9 \
         07000000 01 07000000 6869 \
         4e412e49 21000000 0300000000000000 0000000000000000 01edbf20 390d3a80 \
         1d000000 00 0200000000000000 0100000000000000 01000000 04000000 6e6f7465",
    ),
    (
        "00000000000000000002-1of1.log",
        "b1bed1b6 0e000000 0200000000000000 0200000000000000 be9aa842 53756d5e \
         0a000000 02 04000000 07000000 21",
    ),
];

/// The manifest with which that example began. It fixes the marker.
const NEW_MANIFEST: &str = "535452415457414c 01000000 b1bed1b6 0100000000000000 0100000000000000 00000000 01000000 \
     f69e465f";

fn holding(files: &[(&str, &str)]) -> SimDisk {
    let disk = SimDisk::new(0);
    disk.create_dir_all(DIR.as_ref()).unwrap();
    for (name, digits) in files {
        let bytes = hex::decode(digits.replace(' ', "")).unwrap();
        disk.create(&Path::new(DIR).join(name)).unwrap().write_all_at(&bytes, 0).unwrap();
    }
    disk
}

#[test]
fn files_of_version_1_open() {
    assert_eq!(Held::on(&holding(&VERSION_1)), Held::new(&[(7, "hi!")], &[]));
}

#[test]
fn the_same_work_writes_the_same_bytes() {
    let disk = holding(&[("manifest", NEW_MANIFEST)]);
    let repository = open_notes(&disk);
    repository.update([create(7, "hi")], false).unwrap();
    repository.shutdown().unwrap();
    open_notes(&disk).update([Update::Update(note(7, "hi!"))], false).unwrap();
    for (name, digits) in VERSION_1 {
        let written = disk.read(&Path::new(DIR).join(name)).unwrap();
        assert_eq!(hex::encode(written), digits.replace(' ', ""), "{name}");
    }
}

#[test]
fn a_newer_format_is_refused_by_number() {
    let (disk, manifest) = (holding(&VERSION_1), Path::new(DIR).join("manifest"));
    let mut bytes = disk.read(&manifest).unwrap();
    let (body, checksum) = bytes.split_last_chunk_mut().unwrap();
    body[8] = 2;
    *checksum = crc32c(body).to_le_bytes();
    overwrite(&disk, &manifest, 0, &bytes);

    let error = try_open_notes(on(&disk)).unwrap_err();
    assert!(matches!(error, Error::UnsupportedVersion { found: 2, .. }));
    let message = "wal/manifest has format version 2, and this release reads version 1";
    assert_eq!(error.to_string(), message);
}
