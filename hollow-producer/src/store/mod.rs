//! Where blobs and announcements are kept.

mod compressor;
mod folder;
#[cfg(feature = "kvs")]
mod kvs;
mod memory;
#[cfg(feature = "s3")]
mod object;
mod stager;

use std::any::Any;
use std::fmt::Debug;
use std::io::BufRead;
use std::path::Path;
use std::sync::Arc;

pub use compressor::Compressor;
#[cfg(feature = "gzip")]
pub use compressor::Gzip;
pub use folder::FolderStore;
#[cfg(feature = "kvs")]
pub use kvs::KvsAnnouncer;
pub use memory::MemoryStore;
#[cfg(feature = "s3")]
pub use object::ObjectBlobStore;
pub(crate) use stager::{FolderStager, MemoryStager};
pub use stager::{StagedBlob, Stager, WriteBlob};

use crate::{BlobId, Error, HeaderTags, Result, Version};

/// The name under which Java's tools look for the announced version.
const ANNOUNCEMENT: &str = "announced.version";

/// A blob's bytes.
pub type BlobReader = Box<dyn BufRead + Send>;

/// Keeps other producers out until it is dropped.
pub type ProducerLock = Box<dyn Any + Send>;

/// Gives blobs to a consumer.
#[expect(clippy::missing_errors_doc, reason = "they are the store's")]
pub trait Retriever: Debug + Send + Sync {
    /// Where the blobs are, for messages and to tell one destination from another.
    fn location(&self) -> String;

    /// Every blob, in any order.
    fn list(&self) -> Result<Vec<BlobId>>;

    /// Opens a blob. One that is gone is [`Error::Unavailable`].
    fn open(&self, id: &BlobId) -> Result<BlobReader>;
}

/// Takes blobs from a producer.
#[expect(clippy::missing_errors_doc, reason = "they are the store's")]
pub trait Publisher: Retriever {
    /// Stores a blob durably, so that it appears whole or not at all.
    ///
    /// Where producers can race, refuse to replace a header blob, with [`Error::Busy`]. A cycle
    /// publishes it first, and so claims its version.
    fn publish(&self, id: &BlobId, content: BlobReader) -> Result<()>;

    /// Removes blobs durably. One that is gone already is no error.
    fn remove(&self, ids: &[BlobId]) -> Result<()>;
}

/// Tells which version consumers should hold.
#[expect(clippy::missing_errors_doc, reason = "they are the store's")]
pub trait Watcher: Debug + Send + Sync {
    /// The announced version, if there is one yet.
    fn announced(&self) -> Result<Option<Version>>;
}

/// Makes a published version the one that consumers should hold.
#[expect(clippy::missing_errors_doc, reason = "each method says what its errors mean")]
pub trait Announcer: Watcher {
    /// Announces `version` durably, on condition that `previous` is the announced one.
    ///
    /// [`Error::Deposed`] promises that nothing changed. After any other error the producer takes
    /// the outcome as unknown.
    fn announce(
        &self,
        previous: Option<Version>,
        version: Version,
        tags: &HeaderTags,
    ) -> Result<()>;

    /// Keeps all other producers from announcing, if this announcer can. [`Error::Busy`] means that
    /// another holds the lock. With it, a producer clears away at once what a crash left.
    fn lock(&self) -> Result<Option<ProducerLock>> {
        Ok(None)
    }
}

/// Blobs and their announcement in one place.
pub trait BlobStore: Publisher + Announcer {}

impl<S: Publisher + Announcer> BlobStore for S {}

/// The store at a folder's path or, with the feature `s3`, at an `s3://bucket/prefix` URL, whose
/// endpoint and keys come from the `AWS_*` variables. Nothing is created until a producer runs.
///
/// # Errors
/// [`Error::Usage`] for a URL that this build cannot open.
pub fn open_store(location: impl AsRef<Path>) -> Result<Arc<dyn BlobStore>> {
    let location = location.as_ref();
    match location.to_str().and_then(|url| Some((url, url.split_once("://")?.0))) {
        None => Ok(FolderStore::new(location)),
        #[cfg(feature = "s3")]
        Some((url, "s3")) => {
            Ok(ObjectBlobStore::s3(url, object_store::aws::AmazonS3Builder::from_env())?)
        }
        Some((_, scheme)) => Err(Error::Usage(format!(
            "cannot keep blobs at a {scheme}:// URL; give a folder or, with the feature s3, an s3:// URL"
        ))),
    }
}

fn parse_announcement(bytes: &[u8], location: &str) -> Result<Version> {
    // An editor may have added a byte-order mark or a line break.
    let text = String::from_utf8_lossy(bytes);
    text.trim_start_matches('\u{feff}').trim().parse().map_err(|_| {
        Error::Unavailable(format!(
            "{ANNOUNCEMENT} in {location} does not hold a version; write one there"
        ))
    })
}

/// The condition of an announcement.
pub(crate) fn expect_announced(found: Option<Version>, expected: Option<Version>) -> Result<()> {
    let show =
        |version: Option<Version>| version.map_or("none".into(), |version| version.to_string());
    if found == expected {
        return Ok(());
    }
    Err(Error::Deposed(format!(
        "the announced version is {}, not {}: another producer has been at work",
        show(found),
        show(expected)
    )))
}

fn version_taken(id: &BlobId) -> Error {
    Error::Busy(format!("another producer has taken version {}", id.version))
}

fn missing(id: &BlobId, location: &str) -> Error {
    Error::Unavailable(format!("{location} has no blob {id}"))
}
