//! Incremental cycles: changes by primary key, and the removal of what only the old records held.

use hashbrown::HashMap;
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::{Cycle, Drafts, TypeId, row};
use crate::encoding::OrdinalSet;
use crate::schema::Key;
use crate::{Error, HeaderTags, Hollow, Kind, Ordinal, Result, State, Value};

#[derive(Debug)]
enum Change {
    Put(Ordinal),
    PutIfAbsent(Ordinal),
    /// By a record's key.
    DeleteLike(Ordinal),
    /// By a key, spelled as a row.
    Delete(Vec<u8>),
}

/// The changes of one incremental cycle. Share it among threads to make them from all of them.
///
/// For one key the last change wins. A record that is replaced or deleted takes with it whatever
/// only it referred to, and stays itself for as long as another record refers to it.
#[derive(Debug)]
pub struct IncrementalCycle<'a> {
    cycle: Cycle<'a>,
    changes: Mutex<Vec<(usize, Change)>>,
}

/// How many keys an incremental cycle deleted, and how many it added or modified.
pub(crate) type Counts = (usize, usize);

impl<'a> IncrementalCycle<'a> {
    pub(crate) fn new(cycle: Cycle<'a>) -> Self {
        Self { cycle, changes: Mutex::default() }
    }

    /// The write state: for the version, the header tags, and adding the records that an object
    /// given to [`Self::add_or_modify_object`] refers to. A record that nothing refers to in the
    /// end, and that no change names, is dropped.
    pub fn cycle(&self) -> &Cycle<'a> {
        &self.cycle
    }

    pub(crate) fn put_added(&self, table: usize, ordinal: Ordinal) -> Result<()> {
        self.note(table, Change::Put(ordinal))
    }

    fn note(&self, table: usize, change: Change) -> Result<()> {
        self.cycle.mapper.catalog.primary_key(table)?;
        self.changes.lock().push((table, change));
        Ok(())
    }

    /// Adds a record, in place of any with its primary key.
    ///
    /// # Errors
    /// As [`Cycle::add`], and [`Error::Schema`] if the type has no primary key.
    pub fn add_or_modify<T: Hollow>(&self, record: &T) -> Result<()> {
        self.put_added(self.cycle.mapper.table_of::<T>()?, self.cycle.add(record)?)
    }

    /// Adds a record, unless the previous state or an earlier change has its key.
    ///
    /// # Errors
    /// As [`Self::add_or_modify`].
    pub fn add_if_absent<T: Hollow>(&self, record: &T) -> Result<()> {
        self.note(self.cycle.mapper.table_of::<T>()?, Change::PutIfAbsent(self.cycle.add(record)?))
    }

    /// Deletes the record with the same primary key, if there is one.
    ///
    /// # Errors
    /// As [`Self::add_or_modify`].
    pub fn delete<T: Hollow>(&self, record: &T) -> Result<()> {
        self.note(self.cycle.mapper.table_of::<T>()?, Change::DeleteLike(self.cycle.add(record)?))
    }

    /// Like [`Self::add_or_modify`], from a value for each field.
    ///
    /// # Errors
    /// As [`Cycle::add_object`], and [`Error::Schema`] if the type has no primary key.
    pub fn add_or_modify_object(&self, of: TypeId, values: &[Value]) -> Result<()> {
        self.put_added(self.cycle.table(of, &[Kind::Object])?, self.cycle.add_object(of, values)?)
    }

    /// Deletes the record with a primary key, if there is one.
    ///
    /// # Errors
    /// [`Error::Schema`] if there is no such type, or the values do not fit its primary key.
    pub fn delete_key(&self, type_name: &str, values: &[Value]) -> Result<()> {
        let catalog = &self.cycle.mapper.catalog;
        let table = catalog.position(type_name)?;
        let key = catalog.primary_key(table)?;
        // No record has a key that cannot be stored.
        let Some(row) = key_row(key, key.fit(values)?) else { return Ok(()) };
        self.note(table, Change::Delete(row))
    }

    pub(crate) fn finish(self) -> Result<(Drafts<'a>, HeaderTags, Counts)> {
        let previous = self.cycle.previous();
        let (mut drafts, tags) = self.cycle.finish();
        let mut by_type: Vec<HashMap<Vec<u8>, Change>> =
            drafts.types.iter().map(|_| HashMap::new()).collect();
        for (table, change) in self.changes.into_inner() {
            let key = drafts.catalog.primary_key(table)?;
            let row = match &change {
                Change::Delete(row) => row.clone(),
                &(Change::Put(ordinal)
                | Change::PutIfAbsent(ordinal)
                | Change::DeleteLike(ordinal)) => {
                    key_row(key, key.values(&drafts, ordinal)).expect("it is stored")
                }
            };
            if !(matches!(change, Change::PutIfAbsent(_)) && by_type[table].contains_key(&row)) {
                by_type[table].insert(row, change);
            }
        }

        let mut counts = (0, 0);
        let mut doomed: Vec<_> =
            drafts.types.iter().map(|draft| draft.fresh_ordinals.clone()).collect();
        let mut wanted = vec![OrdinalSet::EMPTY; doomed.len()];
        for (table, changes) in
            by_type.iter().enumerate().filter(|(_, changes)| !changes.is_empty())
        {
            let mut holders = holders(&drafts, previous.map(|state| &**state), table, changes)?;
            for (row, change) in changes {
                let holders = holders.remove(row.as_slice()).unwrap_or_default();
                match *change {
                    Change::PutIfAbsent(_) if !holders.is_empty() => continue,
                    Change::Put(ordinal) | Change::PutIfAbsent(ordinal) => {
                        wanted[table].insert(ordinal);
                        counts.1 += 1;
                    }
                    Change::DeleteLike(_) | Change::Delete(_) => counts.0 += 1,
                }
                doomed[table].extend(holders);
            }
        }
        drafts.collect_garbage(doomed, &wanted);
        Ok((drafts, tags, counts))
    }
}

fn key_row<'a>(key: &Key, values: impl IntoIterator<Item = Value<'a>>) -> Option<Vec<u8>> {
    let mut row = Vec::new();
    let mut parts = key.paths.iter().zip(values);
    parts
        .try_for_each(|(path, value)| row::put(&mut row, path.field_type, value))
        .ok()
        .map(|()| row)
}

/// For each changed key, the records of the previous state that have it.
fn holders<'k>(
    drafts: &Drafts,
    previous: Option<&State>,
    table: usize,
    changes: &'k HashMap<Vec<u8>, Change>,
) -> Result<HashMap<&'k [u8], SmallVec<[Ordinal; 1]>>> {
    let (schema, key) = (&drafts.catalog.schemas[table], drafts.catalog.primary_key(table)?);
    let mut holders = HashMap::<_, SmallVec<_>>::new();
    let Some(Ok(records)) = previous.map(|state| state.records(schema.name())) else {
        return Ok(holders);
    };
    let index = records.unique_index(schema.key()).map_err(|error| {
        Error::Usage(format!("the primary key is new, so run a full cycle first: {error}"))
    })?;
    for row in changes.keys() {
        let mut fields = row::Fields(row);
        let values: SmallVec<[_; 4]> =
            key.paths.iter().map(|path| fields.value(path.field_type)).collect();
        if let Some(record) = index.find(&values)? {
            holders.entry(row.as_slice()).or_default().push(record.ordinal());
        }
    }
    for record in index.duplicates() {
        if let Some((row, _)) =
            key_row(key, index.key_of(record)).and_then(|row| changes.get_key_value(&row))
        {
            holders.entry(row.as_slice()).or_default().push(record.ordinal());
        }
    }
    Ok(holders)
}

impl Drafts<'_> {
    /// Removes the `doomed` records, and all that they lead to, but for those that are `wanted` or
    /// that a remaining record refers to.
    fn collect_garbage(&mut self, mut doomed: Vec<OrdinalSet>, wanted: &[OrdinalSet]) {
        let catalog = self.catalog;
        // Referrers come first, so that their fate is settled.
        for &table in catalog.dependency_order.iter().rev() {
            let mut gone = doomed[table].minus(&wanted[table]);
            let mut undecided = gone.len();
            for (referrer, field) in catalog.referrers(table) {
                // New records are the likeliest to hold on to something, and end the search early.
                let draft = &self.types[referrer];
                for ordinal in draft.fresh_ordinals.iter().chain(draft.current.iter()) {
                    if undecided == 0 {
                        break;
                    }
                    self.references(referrer, ordinal, field, |target| {
                        undecided -= usize::from(gone.remove(target));
                    });
                }
            }
            for (field, target) in catalog.targets[table].iter().enumerate() {
                let Some(target) = *target else { continue };
                // Only what an old record held is in doubt. An old target that a dropped new record
                // happened to name was not its to take away.
                for ordinal in gone.minus(&self.types[table].fresh_ordinals).iter() {
                    self.references(table, ordinal, field, |held| doomed[target].insert(held));
                }
            }
            self.types[table].remove(&gone);
        }
    }
}
