use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};

/// A process that lives through all rounds, so that a JVM stays warm. It answers each line on its
/// standard input with one line on its standard output, and exits when its input ends.
#[derive(Debug)]
pub struct Peer {
    process: Child,
    replies: BufReader<ChildStdout>,
}

impl Peer {
    /// Starts `command`, usually one from [`jvm::command`](crate::jvm::command).
    pub fn start(command: &mut Command) -> Result<Self> {
        let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut process =
            started.with_context(|| format!("cannot start {:?}", command.get_program()))?;
        let replies = BufReader::new(process.stdout.take().expect("piped above"));
        Ok(Self { process, replies })
    }

    /// Sends one line and returns the reply, without its line end.
    pub fn ask(&mut self, request: &str) -> Result<String> {
        let requests = self.process.stdin.as_mut().expect("piped at the start");
        requests.write_all(format!("{request}\n").as_bytes()).context("the peer has exited")?;
        let mut reply = String::new();
        ensure!(self.replies.read_line(&mut reply)? > 0, "the peer exited during `{request}`");
        Ok(reply.trim_end().to_owned())
    }

    /// Like [`ask`](Self::ask), for a reply of `N` integers, such as nanoseconds and a count.
    pub fn ask_numbers<const N: usize>(&mut self, request: &str) -> Result<[i64; N]> {
        let reply = self.ask(request)?;
        let numbers: Option<Vec<i64>> = reply.split_whitespace().map(|n| n.parse().ok()).collect();
        numbers
            .and_then(|numbers| numbers.try_into().ok())
            .with_context(|| format!("`{request}` should give {N} integers, not `{reply}`"))
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        // Waiting closes the peer's input first, which tells it to exit.
        let _ = self.process.wait();
    }
}
