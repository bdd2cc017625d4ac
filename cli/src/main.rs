//! The `stratal` command. It holds arguments, input files and output; the logic is in the crates.

mod commands;
mod failure;
mod import;
mod indexes;
mod input;
mod names;
mod output;
mod progress;
mod store;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

const WRONG_ARGUMENTS: u8 = 2;

fn main() -> ExitCode {
    let (message, code) = match commands::Command::try_parse().map(commands::Command::run) {
        Ok(Ok(())) => return ExitCode::SUCCESS,
        Ok(Err(error)) => (format!("error: {}\n", failure::message(&error)), ExitCode::FAILURE),
        Err(usage) => match failure::without_passwords(usage.to_string()) {
            message if message == usage.to_string() => usage.exit(),
            message => (message, WRONG_ARGUMENTS.into()),
        },
    };
    let _ = io::stderr().write_all(message.as_bytes());
    code
}
