//! The `stratal` command on real data and on other systems' files, as whole processes.

mod flights;
mod folder;
mod kill;
mod tables;
mod vectors;
