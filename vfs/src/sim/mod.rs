//! A disk in memory that loses power, fails and rots, repeatably for a seed.
//!
//! | | What it does |
//! |---|---|
//! | State | Files and folders have a visible and a durable version. Syncing a file covers its bytes and length; only syncing its folder covers its name. |
//! | [Process crash](SimDisk::after_process_crash) | Keeps all that is visible. What was unsynced stays at risk. |
//! | [Power loss](SimDisk::after_power_loss) | Each unsynced 512-byte sector is kept, lost, zeroed, cut or garbled. A length survives apart from its content. Each unsynced create, rename and removal survives or not. |
//! | [Errors](Fault) | Any call fails, once or from then on, before, while or after taking effect. A [`Quota`] fills the disk. |
//! | Failed sync | The bytes stay readable, and no later sync makes them durable unless they are written again. |
//! | [`Rot`] | Changes a synced file. |
//!
//! The model assumes that **a write harms only the bytes that it changes**: power loss never touches
//! a synced byte, even one that shares a sector with new ones or was overwritten with its own value.
//!
//! ```
//! use std::io::Write;
//! use stratal_vfs::sim::{Fault, SimDisk};
//! use stratal_vfs::{AtomicFile, Vfs};
//!
//! fn save(disk: &SimDisk, content: &[u8]) -> std::io::Result<()> {
//!     let mut file = AtomicFile::create(&disk.shared(), "state")?;
//!     file.write_all(content)?;
//!     file.commit()
//! }
//!
//! for seed in 0..200 {
//!     let disk = SimDisk::new(seed);
//!     save(&disk, b"old")?;
//!     disk.inject(Fault::crash().after(seed % 8));
//!     let saved = save(&disk, b"new").is_ok();
//!
//!     let found = disk.after_power_loss().read("state".as_ref())?;
//!     assert!(found == b"new" || (found == b"old" && !saved), "seed {seed}");
//! }
//! # Ok::<(), std::io::Error>(())
//! ```

mod calls;
mod content;
mod disk;
mod fault;
mod rot;
mod state;
mod tree;

pub use disk::SimDisk;
pub use fault::{Effect, Fault, Operation, Quota, SyncSite};
pub use rot::Rot;
