//! Stratal, with typed structs or with dynamic messages.

use std::hint::black_box;
use std::marker::PhantomData;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use prost::Message;
use stratal_kvs_embedded::{EmbeddedOptions, EmbeddedStore};
use stratal_record_layer::prelude::*;
use stratal_record_layer::prost_reflect::DynamicMessage;
use stratal_record_layer::{DatabaseOptions, RecordTransaction, Records, ReindexOptions};

use crate::{Ask, Flight, INDEXES, LATER_INDEX, Store, Tally};

pub struct Ours<T> {
    engine: EmbeddedStore,
    store: RecordStore,
    interface: PhantomData<T>,
}

pub trait Interface: Sized {
    fn records<'t>(
        tx: &'t RecordTransaction<'t>,
    ) -> stratal_record_layer::Result<Records<'t, Self>>;
    fn convert(flight: &Flight, schema: &Schema) -> Result<Self>;
    fn distance(&self) -> i32;
}

impl Interface for Flight {
    fn records<'t>(
        tx: &'t RecordTransaction<'t>,
    ) -> stratal_record_layer::Result<Records<'t, Self>> {
        tx.of()
    }

    fn convert(flight: &Flight, _: &Schema) -> Result<Self> {
        Ok(flight.clone())
    }

    fn distance(&self) -> i32 {
        self.distance
    }
}

impl Interface for DynamicMessage {
    fn records<'t>(
        tx: &'t RecordTransaction<'t>,
    ) -> stratal_record_layer::Result<Records<'t, Self>> {
        tx.dynamic("Flight")
    }

    fn convert(flight: &Flight, schema: &Schema) -> Result<Self> {
        let descriptor = schema.record_type("Flight")?.descriptor().clone();
        Ok(Self::decode(descriptor, &*flight.encode_to_vec())?)
    }

    fn distance(&self) -> i32 {
        self.get_field_by_number(16).and_then(|value| value.as_i32()).expect("it is an int32")
    }
}

fn index(columns: &[&str]) -> Index {
    Index::value(columns.join(","), Key::concat(columns.iter().copied()))
}

impl<T: Interface> Store for Ours<T> {
    type Row = T;

    fn create(folder: &Path) -> Result<Self> {
        let schema = Schema::builder().record::<Flight>(["time_hour", "carrier", "flight"]);
        let schema = INDEXES.iter().fold(schema, |schema, key| schema.index("Flight", index(key)));
        // With the database's own cache, that makes the 256 MiB that SQLite has.
        let memory_budget_bytes = (256 << 20) - DatabaseOptions::default().cache_bytes;
        let engine = EmbeddedStore::open(
            folder,
            EmbeddedOptions { memory_budget_bytes, ..Default::default() },
        )?;
        let db = Database::new(Arc::new(engine.clone()))?;
        let store = RecordStore::builder().schema(schema.build()?).open(&db)?;
        Ok(Self { engine, store, interface: PhantomData })
    }

    fn convert(&self, flight: &Flight) -> Result<T> {
        T::convert(flight, self.store.schema())
    }

    fn insert(&self, rows: &[T]) -> Result<()> {
        Ok(self.store.run(|tx| T::records(tx)?.insert_all(rows))?)
    }

    fn settle(self, folder: &Path) -> Result<Self> {
        self.engine.settle()?;
        self.store.close()?;
        Self::create(folder)
    }

    fn load(&self, like: &Flight, tally: &mut Tally) -> Result<()> {
        let key = (&*like.time_hour, &*like.carrier, like.flight);
        let found = self.store.read(|tx| T::records(tx)?.load(key))?;
        tally.add(black_box(found).context("a flight is missing")?.distance());
        Ok(())
    }

    fn find(&self, ask: Ask<'_>, tally: &mut Tally) -> Result<()> {
        let filter = match ask {
            Ask::Route(origin, dest) => field("origin").eq(origin).and(field("dest").eq(dest)),
            Ask::Tail(number) => field("tailnum").eq(number),
            Ask::Delay(minutes) => field("dep_delay").eq(minutes),
            Ask::LongAndLate => field("distance").gt(2000).and(field("arr_delay").gt(60)),
        };
        Ok(self.store.read(|tx| {
            let mut found = T::records(tx)?.query(filter)?;
            found
                .try_for_each(|flight| flight.map(|flight| tally.add(black_box(flight).distance())))
        })?)
    }

    fn build_index(&mut self) -> Result<()> {
        let schema =
            self.store.schema().to_builder().index("Flight", index(LATER_INDEX)).build()?;
        self.store = RecordStore::builder().schema(schema).open(self.store.database())?;
        self.store.build_index(&LATER_INDEX.join(","), &ReindexOptions::unthrottled())?;
        Ok(())
    }
}
