//! The stratal command.
