//! One memory store behind a network that a seed controls.
//!
//! Each client is a thread. It runs only from one call to the store up to its next, when the seed
//! picks it. A call may time out before or after it takes effect, or take effect much later.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bytes::Bytes;
use fastrand::Rng;
use parking_lot::{Condvar, Mutex};

use crate::Timestamp;
use crate::kvs::*;

type Hook = (usize, Box<dyn FnMut() + Send>);

pub(super) struct Network {
    hook: Mutex<Option<Hook>>,
    pub(super) store: MemoryStore,
    state: Mutex<State>,
    turn_changed: Condvar,
}

#[derive(Debug)]
struct State {
    random: Rng,
    /// The clients that take turns. The calls of others go straight through.
    running: BTreeSet<usize>,
    turn: Option<usize>,
    /// A call fails once in so many.
    fault_odds: u32,
    dead: BTreeSet<usize>,
    delayed: Vec<WriteBatch>,
}

impl Network {
    pub(super) fn new(seed: u64) -> Arc<Self> {
        let mut random = Rng::with_seed(seed);
        let fault_odds = [u32::MAX, 60, 15][random.usize(..3)];
        let (running, dead, delayed) = Default::default();
        let state = Mutex::new(State { random, running, turn: None, fault_odds, dead, delayed });
        Arc::new(Self {
            hook: None.into(),
            store: MemoryStore::new(),
            state,
            turn_changed: Condvar::new(),
        })
    }

    pub(super) fn connect(self: &Arc<Self>, client: usize) -> Arc<dyn KeyValueService> {
        Arc::new(Connection { network: self.clone(), client })
    }

    pub(super) fn before_each_call_of(&self, client: usize, hook: impl FnMut() + Send + 'static) {
        *self.hook.lock() = Some((client, Box::new(hook)));
    }

    /// Runs `work` for the clients `0..count`, in turns.
    pub(super) fn run<T: Send>(&self, count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
        struct Leave<'a>(&'a Network, usize);
        impl Drop for Leave<'_> {
            fn drop(&mut self) {
                let mut state = self.0.state.lock();
                state.running.remove(&self.1);
                self.0.pass_turn(&mut state);
            }
        }
        let mut state = self.state.lock();
        (state.running, state.turn) = ((0..count).collect(), Some(0));
        drop(state);
        let client = |client| {
            self.turn_changed
                .wait_while(&mut self.state.lock(), |state| state.turn != Some(client));
            let _leave = Leave(self, client);
            work(client)
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..count).map(|n| scope.spawn(move || client(n))).collect();
            threads.into_iter().map(|thread| thread.join().unwrap()).collect()
        })
    }

    fn pass_turn(&self, State { random, running, turn, .. }: &mut State) {
        *turn = random.choice(running.iter().copied());
        self.turn_changed.notify_all();
    }
}

struct Connection {
    network: Arc<Network>,
    client: usize,
}

impl std::fmt::Debug for Connection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Connection({})", self.client)
    }
}

impl Connection {
    fn call<T>(
        &self,
        batch: Option<&WriteBatch>,
        call: impl FnOnce(&MemoryStore) -> Result<T>,
    ) -> Result<T> {
        let Network { hook, store, state, turn_changed } = &*self.network;
        let own_hook = hook.lock().take_if(|(client, _)| *client == self.client);
        if let Some((client, mut run)) = own_hook {
            run();
            *hook.lock() = Some((client, run));
        }
        let mut state = state.lock();
        if !state.running.contains(&self.client) {
            return call(store);
        }
        // Runs of calls by one client let others fall far behind.
        if state.random.u8(..3) == 0 {
            self.network.pass_turn(&mut state);
            turn_changed.wait_while(&mut state, |state| state.turn != Some(self.client));
        }
        let State { random, fault_odds, dead, delayed, .. } = &mut *state;
        if random.u8(..20) == 0
            && let Some(late) = delayed.pop()
        {
            store.write(&late)?;
        }
        if dead.contains(&self.client) {
            return Err(Error::Closed);
        }
        if random.u32(..*fault_odds) > 0 {
            return call(store);
        }
        match random.u8(..3) {
            0 => drop(call(store)),
            1 => delayed.extend(batch.cloned()),
            _ => {}
        }
        if random.u8(..10) == 0 {
            dead.insert(self.client);
        }
        Err(Error::backend("timed out"))
    }
}

impl KeyValueService for Connection {
    fn scan(&self, table: &TableRef, scan: &Scan<'_>) -> Result<Box<dyn Cursor>> {
        self.call(None, |store| store.scan(table, scan))
    }

    fn read_cells(
        &self,
        table: &TableRef,
        reads: &[CellRead<'_>],
        visit: &mut dyn FnMut(usize, Timestamp, &[u8]),
    ) -> Result<()> {
        self.call(None, |store| store.read_cells(table, reads, visit))
    }

    /// A batch arrives one mutation at a time.
    fn write(&self, batch: &WriteBatch) -> Result<()> {
        for (table, mutations) in batch.sections() {
            for mutation in mutations {
                let mut single = WriteBatch::new();
                single.table(table).push(mutation)?;
                self.call(Some(&single), |store| store.write(&single))?;
            }
        }
        Ok(())
    }

    fn update_rows(&self, table: &TableRef, updates: &[RowUpdate<'_>]) -> Result<Vec<RowOutcome>> {
        self.call(None, |store| store.update_rows(table, updates))
    }

    fn tables(&self) -> Result<BTreeMap<TableRef, Bytes>> {
        self.network.store.tables()
    }

    fn create_tables(&self, tables: &[(&TableRef, &[u8])]) -> Result<()> {
        self.network.store.create_tables(tables)
    }

    fn put_metadata_for_tables(&self, tables: &[(&TableRef, &[u8])]) -> Result<()> {
        self.network.store.put_metadata_for_tables(tables)
    }

    fn truncate_tables(&self, tables: &[&TableRef]) -> Result<()> {
        self.network.store.truncate_tables(tables)
    }

    fn drop_tables(&self, tables: &[&TableRef]) -> Result<()> {
        self.network.store.drop_tables(tables)
    }
}
