#![doc = include_str!("../README.md")]

mod atomic;
mod catalogue;
mod cluster;
mod counter;
mod driver;
mod failure;
mod keyspace;
mod read;
mod status;
mod table;
mod write;

pub use driver::Cassandra;

/// A store in one keyspace of a Cassandra cluster.
pub type CassandraStore = stratal_kvs_remote::RemoteStore<Cassandra>;

/// The largest value, and the most that one conditional write may expect and write. A stock
/// cluster refuses any request of 16 MiB.
pub const MAX_VALUE_BYTES: usize = 15 << 20;
