//! Typed protobuf records with indexes, queries and continuations.
