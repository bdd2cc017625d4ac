use fastrand::Rng;
use stratal_wal::{Error, LogOptions, Repository, Update};

use super::{Failure, Model, require};
use crate::support::{Held, Note, note, try_open_notes};

pub(super) struct RepositoryModel {
    /// The state at the last opening, then after each batch that was tried since.
    history: Vec<Held>,
    /// The places in it of the last batch that was acknowledged, and acknowledged as durable.
    written: usize,
    durable: usize,
    /// The sequence numbers of those two.
    written_sequence: u64,
    durable_sequence: u64,
}

impl Default for RepositoryModel {
    fn default() -> Self {
        let history = vec![Held::default()];
        Self { history, written: 0, durable: 0, written_sequence: 0, durable_sequence: 0 }
    }
}

impl RepositoryModel {
    fn open(&mut self, options: &LogOptions) -> Result<Repository<Note>, Failure> {
        let repository = try_open_notes(options.clone())?;
        let found = Held::by(&repository);
        require(self.history[self.written..].contains(&found), || format!("it holds {found:?}"))?;
        (self.history, self.written) = (vec![found], 0);
        self.note_sync();
        Ok(repository)
    }

    fn note_sync(&mut self) {
        (self.durable, self.durable_sequence) = (self.written, self.written_sequence);
    }

    fn update(&mut self, repository: &Repository<Note>, rng: &mut Rng) -> Result<(), Failure> {
        let mut held = self.history[self.written].clone();
        let ids = rng.u32(..6)..;
        let batch: Vec<_> =
            ids.take(rng.usize(1..4)).map(|id| random_update(id, &mut held, rng)).collect();
        self.history.push(held);
        let force_sync = rng.u8(..3) == 0;
        let sequence = repository.update(batch, force_sync)?.sequence();
        require(sequence > self.written_sequence, || format!("{sequence} is used again"))?;
        (self.written, self.written_sequence) = (self.history.len() - 1, sequence);
        if force_sync {
            self.note_sync();
        }
        require(Held::by(repository) == self.history[self.written], || "memory differs".into())
    }

    fn checkpoint(&mut self, repository: &Repository<Note>) -> Result<(), Failure> {
        let count = match repository.checkpoint() {
            // Updates are to go on working.
            Err(Error::Io(_)) => return Ok(()),
            outcome => outcome?,
        };
        self.note_sync();
        require(count == self.history[self.written].notes.len(), || format!("it counted {count}"))
    }
}

/// Also applies the update to `held`.
fn random_update(id: u32, held: &mut Held, rng: &mut Rng) -> Update<Note> {
    let [location, other] = [(); 2].map(|()| format!("swap/{}", rng.u8(..4)));
    let text = rng.u64(..).to_string().repeat([1, 1, 15][rng.usize(..3)]);
    let mut put = |text: String| {
        held.notes.insert(id, text.clone());
        note(id, text)
    };
    match rng.u8(..12) {
        0..3 => Update::Create(put(text)),
        3 => Update::Update(put(text)),
        4 => {
            held.locations.remove(&location);
            Update::SwapIn { record: put(text), location }
        }
        5 => {
            held.notes.remove(&id);
            Update::Delete(id)
        }
        6 => {
            held.notes.remove(&id);
            held.locations.insert(location.clone());
            Update::SwapOut { id, location }
        }
        7 => {
            held.locations.remove(&location);
            Update::SwapFileDeleted(location)
        }
        8 => {
            held.locations.remove(&location);
            held.locations.insert(other.clone());
            Update::SwapFileRenamed { from: location, to: other }
        }
        _ => {
            let longer = held.notes.entry(id).or_default();
            longer.push_str(&text);
            Update::Update(note(id, longer.clone()))
        }
    }
}

impl Model for RepositoryModel {
    fn live(&mut self, options: LogOptions, rng: &mut Rng, steps: u32) -> Result<(), Failure> {
        let mut repository = self.open(&options)?;
        for _ in 0..steps {
            match rng.u8(..20) {
                0..3 => self.checkpoint(&repository)?,
                3 => {
                    repository.shutdown()?;
                    self.note_sync();
                    repository = self.open(&options)?;
                }
                _ => self.update(&repository, rng)?,
            }
        }
        Ok(())
    }

    fn lose_power(&mut self) {
        (self.written, self.written_sequence) = (self.durable, self.durable_sequence);
    }
}
