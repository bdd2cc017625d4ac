//! What the real and the simulated file system both promise.

use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;
use std::sync::Arc;

use stratal_vfs::sim::SimDisk;
use stratal_vfs::{AtomicFile, FileCursor, RealFs, Vfs};

fn on_both(test: impl Fn(&Arc<dyn Vfs>, &Path) -> io::Result<()>) -> io::Result<()> {
    let scratch = tempfile::tempdir()?;
    for vfs in [RealFs::shared(), SimDisk::new(0).shared()] {
        let dir = scratch.path().join("a/b");
        vfs.create_dir_all(&dir)?;
        test(&vfs, &dir)?;
    }
    Ok(())
}

fn kind<T>(result: io::Result<T>) -> Option<ErrorKind> {
    result.err().map(|error| error.kind())
}

#[test]
fn files_are_read_and_written_by_position() -> io::Result<()> {
    on_both(|vfs, dir| {
        let path = dir.join("file");
        let file = vfs.create(&path)?;
        file.write_all_at(b"world", 3)?;
        file.write_all_at(b"hi", 0)?;
        assert_eq!(vfs.read(&path)?, b"hi\0world");
        assert_eq!(file.read_at(&mut [0; 4], 100)?, 0);
        assert_eq!(kind(file.read_exact_at(&mut [0; 4], 6)), Some(ErrorKind::UnexpectedEof));

        vfs.open_writable(&path)?.set_size(1)?;
        file.set_size(2)?;
        let mut bytes = Vec::new();
        FileCursor::new(vfs.open(&path)?).read_to_end(&mut bytes)?;
        assert_eq!(
            (bytes.as_slice(), file.size()?, vfs.metadata(&path)?.size),
            (&b"h\0"[..], 2, 2)
        );
        assert!(vfs.open(&path)?.write_all_at(b"x", 0).is_err());
        Ok(())
    })
}

#[test]
fn names_come_and_go_while_handles_keep_working() -> io::Result<()> {
    on_both(|vfs, dir| {
        let [a, b, c] = ["a", "b", "c"].map(|name| dir.join(name));
        let file = vfs.create(&b)?;
        vfs.create(&c)?;
        vfs.hard_link(&b, &a)?;
        vfs.rename(&b, &c)?;
        file.write_all_at(b"shared", 0)?;
        assert_eq!(vfs.list(dir)?, ["a", "c"]);
        assert_eq!((vfs.read(&a)?, vfs.read(&c)?), (b"shared".to_vec(), b"shared".to_vec()));

        assert_eq!(kind(vfs.create(&a)), Some(ErrorKind::AlreadyExists));
        assert_eq!(kind(vfs.hard_link(&a, &c)), Some(ErrorKind::AlreadyExists));
        assert_eq!(kind(vfs.remove_dir(dir)), Some(ErrorKind::DirectoryNotEmpty));
        assert_eq!(kind(vfs.create_dir_all(&a)), Some(ErrorKind::NotADirectory));
        assert!(vfs.open(&b).unwrap_err().to_string().contains(b.to_str().unwrap()));

        vfs.remove_file(&a)?;
        vfs.remove_file(&c)?;
        vfs.remove_dir(dir)?;
        assert_eq!((file.size()?, vfs.exists(dir)?), (6, false));
        Ok(())
    })
}

#[test]
fn a_folder_has_one_lock() -> io::Result<()> {
    on_both(|vfs, dir| {
        let lock = vfs.lock_dir(dir)?;
        assert_eq!(kind(vfs.lock_dir(dir)), Some(ErrorKind::WouldBlock));
        drop(lock);
        vfs.lock_dir(dir).map(drop)
    })
}

#[test]
fn an_atomic_file_appears_only_when_committed() -> io::Result<()> {
    on_both(|vfs, dir| {
        let path = dir.join("file");
        let start = |content: &[u8]| {
            let mut file = AtomicFile::create(vfs, &path)?;
            file.write_all(content)?;
            assert_eq!(file.size(), content.len() as u64);
            Ok::<_, io::Error>(file)
        };
        drop(start(b"abandoned")?);
        assert!(vfs.list(dir)?.is_empty());

        start(b"first")?.commit_new()?;
        assert_eq!(kind(start(b"second")?.commit_new()), Some(ErrorKind::AlreadyExists));
        assert_eq!((vfs.read(&path)?, vfs.list(dir)?.len()), (b"first".to_vec(), 1));
        start(b"third")?.commit()?;

        std::mem::forget(start(b"crashed")?);
        AtomicFile::remove_unfinished(&**vfs, dir)?;
        assert_eq!((vfs.read(&path)?, vfs.list(dir)?.len()), (b"third".to_vec(), 1));
        Ok(())
    })
}
