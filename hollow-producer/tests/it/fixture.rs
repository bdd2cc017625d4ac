//! A small data model, and stores that fail on request.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use stratal_hollow_producer::*;

#[derive(Clone, Debug, Hollow, PartialEq)]
#[hollow(primary_key("id"))]
pub(crate) struct Movie {
    pub(crate) id: i32,
    pub(crate) title: String,
}

pub(crate) fn movie(id: i32, title: &str) -> Movie {
    Movie { id, title: title.into() }
}

/// Versions are 1, 2, 3, ...
pub(crate) fn counting() -> ProducerBuilder {
    Producer::builder()
        .version_minter(|highest| Version(highest.map_or(1, |version| version.0 + 1)))
}

pub(crate) fn builder(store: &Arc<impl BlobStore + 'static>) -> ProducerBuilder {
    counting().store(store.clone()).with_type::<Movie>()
}

pub(crate) fn consumer(store: &Arc<impl BlobStore + 'static>) -> ConsumerBuilder {
    Consumer::builder().store(store.clone())
}

pub(crate) fn publish<T: Hollow>(producer: &Producer, records: &[T]) -> Result<Outcome> {
    producer.run_cycle(|cycle| records.iter().try_for_each(|record| cycle.add(record).map(drop)))
}

/// Publishes a movie for each id.
pub(crate) fn publish_ids(
    producer: &Producer,
    ids: impl IntoIterator<Item = i32>,
) -> Result<Outcome> {
    publish(producer, &Vec::from_iter(ids.into_iter().map(|id| movie(id, &format!("movie {id}")))))
}

pub(crate) fn ids(state: &State) -> Vec<i32> {
    let ids: BTreeSet<_> =
        state.typed::<Movie>().unwrap().iter().filter_map(MovieView::id).collect();
    ids.into_iter().collect()
}

/// A type's records as JSON, sorted.
pub(crate) fn dump(state: &State, type_name: &str) -> Vec<String> {
    let mut text = Vec::new();
    inspect::dump(state, Some(type_name), &mut text).unwrap();
    let mut lines: Vec<_> = String::from_utf8(text).unwrap().lines().map(str::to_owned).collect();
    lines.sort();
    lines
}

pub(crate) fn names(store: &dyn Retriever) -> Vec<String> {
    let mut blobs = store.list().unwrap();
    blobs.sort_by_key(|id| (id.written_by(), id.to_string()));
    blobs.iter().map(ToString::to_string).collect()
}

pub(crate) fn id(name: &str) -> BlobId {
    BlobId::parse(name).unwrap()
}

pub(crate) fn read(store: &dyn Retriever, name: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    store.open(&id(name)).unwrap().read_to_end(&mut bytes).unwrap();
    bytes
}

pub(crate) fn write(store: &dyn Publisher, name: &str, bytes: Vec<u8>) {
    store.publish(&id(name), Box::new(std::io::Cursor::new(bytes))).unwrap();
}

/// Lines that listeners write, and a test takes.
#[derive(Clone, Default)]
pub(crate) struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    pub(crate) fn push(&self, line: impl ToString) {
        self.0.lock().unwrap().push(line.to_string());
    }

    pub(crate) fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

/// An announcer whose next announcement fails, after taking effect or not.
#[derive(Debug)]
pub(crate) struct Flaky {
    pub(crate) store: Arc<MemoryStore>,
    pub(crate) fail_with_effect: Mutex<Option<bool>>,
}

impl Watcher for Flaky {
    fn announced(&self) -> Result<Option<Version>> {
        self.store.announced()
    }
}

impl Announcer for Flaky {
    fn announce(
        &self,
        previous: Option<Version>,
        version: Version,
        tags: &HeaderTags,
    ) -> Result<()> {
        assert!(tags.get(HeaderTags::ANNOUNCED_AT).and(tags.get(HeaderTags::HEAP_BYTES)).is_some());
        let failure = self.fail_with_effect.lock().unwrap().take();
        if failure != Some(false) {
            self.store.announce(previous, version, tags)?;
        }
        failure.map_or(Ok(()), |_| Err(Error::other("timed out")))
    }
}

/// Asserts that a call fails with an error of that shape, whose message holds `text`.
macro_rules! assert_fails {
    ($result:expr, $pattern:pat, $text:expr) => {{
        let error = $result.map(drop).unwrap_err();
        assert!(matches!(error, $pattern), "{error:?}");
        assert!(error.to_string().contains($text), "{error}");
    }};
}
pub(crate) use assert_fails;
