//! Blobs as objects, on S3 or anything else that `object_store` reaches.

use std::io::{self, BufRead, Read};
use std::sync::{Arc, LazyLock, mpsc};
use std::time::Duration;

use bytes::{Buf, Bytes};
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use object_store::aws::AmazonS3Builder;
use object_store::path::Path;
use object_store::{
    Error as StoreError, ObjectStore, ObjectStoreExt, PutMode, RetryConfig, UpdateVersion,
};
use tokio::runtime::{Builder, Runtime};

use super::{ANNOUNCEMENT, expect_announced, missing, parse_announcement, version_taken};
use crate::{
    Announcer, BlobId, BlobKind, BlobReader, Error, HeaderTags, Publisher, Result, Retriever,
    Version, Watcher,
};

/// A longer blob is uploaded in parts of this size, of which S3 takes 10,000.
const PART_BYTES: u64 = 16 << 20;

/// Waits on a channel and not on the runtime, so that it also works inside the caller's runtime.
fn wait<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> T {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
        let mut builder = Builder::new_multi_thread();
        builder
            .worker_threads(1)
            .thread_name("hollow-objects")
            .enable_all()
            .build()
            .expect("a thread starts")
    });
    let (send, result) = mpsc::sync_channel(1);
    RUNTIME.spawn(async move { drop(send.send(work.await)) });
    result.recv().expect("the object store does not panic")
}

/// Blobs under one prefix of an object store, with the folder store's names as keys.
///
/// The announcement is a conditional write, so of two producers that race only one announces. The
/// server must support `If-Match` and `If-None-Match` on writes, as S3 and MinIO do.
#[derive(Debug)]
pub struct ObjectBlobStore {
    store: Arc<dyn ObjectStore>,
    prefix: Path,
}

impl ObjectBlobStore {
    /// The blobs under `prefix` in a store that the caller has set up, after installing a `rustls`
    /// provider if it speaks HTTP.
    pub fn new(store: Arc<dyn ObjectStore>, prefix: impl Into<Path>) -> Arc<Self> {
        Arc::new(Self { store, prefix: prefix.into() })
    }

    /// The blobs at `s3://bucket/prefix`, with the endpoint, region and keys of `settings`. A server
    /// that cannot be reached is given up after four tries. If the process has no default `rustls`
    /// provider yet, this installs `ring`.
    ///
    /// # Errors
    /// [`Error::Usage`] if the URL or the settings are wrong.
    pub fn s3(url: &str, settings: AmazonS3Builder) -> Result<Arc<Self>> {
        let place =
            url.strip_prefix("s3://").map(|rest| rest.split_once('/').unwrap_or((rest, "")));
        let is_bucket = |name: &str| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || ".-_".contains(c))
        };
        // The URL is not repeated, since a wrong one may hold a secret.
        let wrong =
            || Error::Usage("the URL must be s3://bucket/prefix; keys do not go in it".into());
        let (bucket, prefix) = place.filter(|(bucket, _)| is_bucket(bucket)).ok_or_else(wrong)?;
        let retry = RetryConfig {
            max_retries: 3,
            retry_timeout: Duration::from_secs(60),
            ..RetryConfig::default()
        };
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds quickly")]
        let _already_chosen = rustls::crypto::ring::default_provider().install_default();
        let store = settings.with_bucket_name(bucket).with_retry(retry).build();
        let store =
            store.map_err(|error| Error::Usage(format!("the S3 settings are wrong: {error}")))?;
        Ok(Self::new(Arc::new(store), Path::parse(prefix).map_err(|_| wrong())?))
    }

    /// Runs a call on the object of that name.
    fn on<T, F>(
        &self,
        name: &str,
        call: impl FnOnce(Arc<dyn ObjectStore>, Path) -> F,
    ) -> Result<T, StoreError>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, StoreError>> + Send + 'static,
    {
        wait(call(Arc::clone(&self.store), self.prefix.clone().join(name)))
    }

    fn put(&self, name: &str, bytes: Vec<u8>, mode: PutMode) -> Result<(), StoreError> {
        self.on(name, |store, path| async move {
            store.put_opts(&path, bytes.into(), mode.into()).await.map(drop)
        })
    }

    fn put_in_parts(&self, name: &str, first: Vec<u8>, rest: &mut BlobReader) -> Result<()> {
        let mut upload = self
            .on(name, |store, path| async move { store.put_multipart(&path).await })
            .map_err(failure)?;
        let (mut part, mut sent) = (first, Ok(()));
        while sent.is_ok() && !part.is_empty() {
            sent = wait(upload.put_part(std::mem::take(&mut part).into())).map_err(failure);
            sent = sent.and_then(|()| next_part(rest).map(|next| part = next));
        }
        wait(async move {
            match sent {
                Ok(()) => upload.complete().await.map(drop).map_err(failure),
                Err(error) => {
                    let _left_to_the_bucket_lifecycle = upload.abort().await;
                    Err(error)
                }
            }
        })
    }

    /// The announced version, and what a write must name to replace exactly that.
    fn announcement(&self) -> Result<(Option<Version>, PutMode)> {
        let read = self.on(ANNOUNCEMENT, |store, path| async move {
            let object = store.get(&path).await?;
            let seen = UpdateVersion {
                e_tag: object.meta.e_tag.clone(),
                version: object.meta.version.clone(),
            };
            Ok((object.bytes().await?, seen))
        });
        match read {
            Ok((bytes, seen)) => {
                Ok((Some(parse_announcement(&bytes, &self.location())?), PutMode::Update(seen)))
            }
            // A missing bucket looks the same, and only a listing tells the two apart.
            Err(StoreError::NotFound { .. }) => self.list().map(|_| (None, PutMode::Create)),
            Err(error) => Err(failure(error)),
        }
    }
}

fn failure(error: StoreError) -> Error {
    io::Error::other(error).into()
}

fn next_part(content: &mut BlobReader) -> Result<Vec<u8>> {
    let mut part = Vec::new();
    content.take(PART_BYTES).read_to_end(&mut part)?;
    Ok(part)
}

impl Retriever for ObjectBlobStore {
    fn location(&self) -> String {
        format!("{}/{}", self.store, self.prefix)
    }

    fn list(&self) -> Result<Vec<BlobId>> {
        let (store, prefix) = (Arc::clone(&self.store), self.prefix.clone());
        let listing =
            wait(async move { store.list_with_delimiter(Some(&prefix)).await }).map_err(failure)?;
        Ok(listing
            .objects
            .iter()
            .filter_map(|object| BlobId::parse(object.location.filename()?))
            .collect())
    }

    fn open(&self, id: &BlobId) -> Result<BlobReader> {
        match self.on(&id.to_string(), |store, path| async move {
            Ok(store.get(&path).await?.into_stream())
        }) {
            Ok(stream) => Ok(Box::new(Download { stream: Some(stream), chunk: Bytes::new() })),
            Err(StoreError::NotFound { .. }) => Err(missing(id, &self.location())),
            Err(error) => Err(failure(error)),
        }
    }
}

impl Publisher for ObjectBlobStore {
    fn publish(&self, id: &BlobId, mut content: BlobReader) -> Result<()> {
        let (name, first) = (id.to_string(), next_part(&mut content)?);
        if !content.fill_buf()?.is_empty() {
            return self.put_in_parts(&name, first, &mut content);
        }
        let mode = if id.kind == BlobKind::Header { PutMode::Create } else { PutMode::Overwrite };
        self.put(&name, first, mode).map_err(|error| match error {
            StoreError::AlreadyExists { .. } => version_taken(id),
            error => failure(error),
        })
    }

    fn remove(&self, ids: &[BlobId]) -> Result<()> {
        let paths: Vec<_> =
            ids.iter().map(|id| Ok(self.prefix.clone().join(id.to_string()))).collect();
        let store = Arc::clone(&self.store);
        let results: Vec<_> = wait(async move {
            store.delete_stream(futures_util::stream::iter(paths).boxed()).collect().await
        });
        let mut errors = results.into_iter().filter_map(Result::err);
        errors
            .find(|error| !matches!(error, StoreError::NotFound { .. }))
            .map(failure)
            .map_or(Ok(()), Err)
    }
}

impl Watcher for ObjectBlobStore {
    fn announced(&self) -> Result<Option<Version>> {
        Ok(self.announcement()?.0)
    }
}

impl Announcer for ObjectBlobStore {
    fn announce(&self, previous: Option<Version>, version: Version, _: &HeaderTags) -> Result<()> {
        let (announced, mode) = self.announcement()?;
        expect_announced(announced, previous)?;
        // Even a refusal leaves the outcome open: the client repeats a write whose answer was lost,
        // and the repeat then fails the condition.
        let written = self.put(ANNOUNCEMENT, version.to_string().into_bytes(), mode);
        written.or_else(|error| {
            if self.announced()? == Some(version) { Ok(()) } else { Err(failure(error)) }
        })
    }
}

struct Download {
    stream: Option<BoxStream<'static, Result<Bytes, StoreError>>>,
    chunk: Bytes,
}

impl BufRead for Download {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while let Some(mut stream) = self.stream.take_if(|_| self.chunk.is_empty()) {
            let (next, stream) = wait(async move { (stream.try_next().await, stream) });
            if let Some(chunk) = next.map_err(io::Error::other)? {
                (self.chunk, self.stream) = (chunk, Some(stream));
            }
        }
        Ok(&self.chunk)
    }

    fn consume(&mut self, amount: usize) {
        self.chunk.advance(amount);
    }
}

impl Read for Download {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?.read(buffer).inspect(|&read| self.consume(read))
    }
}
