#![doc = include_str!("../README.md")]

mod atomic;
mod catalogue;
mod connection;
mod driver;
mod pool;
mod read;
mod table;
mod write;

pub use driver::Postgres;

/// A store in one schema of a PostgreSQL database.
pub type PostgresStore = stratal_kvs_remote::RemoteStore<Postgres>;
