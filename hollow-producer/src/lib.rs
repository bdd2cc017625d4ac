//! Producer and consumer of Netflix Hollow blobs.
