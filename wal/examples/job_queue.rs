//! A job queue that survives being killed.
//!
//! ```text
//! cargo run -p stratal-wal --features serde --example job_queue -- QUEUE add "resize cat.png" "mail Ada"
//! cargo run -p stratal-wal --features serde --example job_queue -- QUEUE work
//! ```

use std::error::Error;

use serde::{Deserialize, Serialize};
use stratal_wal::{Record, Repository, RepositoryOptions, SerdeCodec, Update};

#[derive(Clone, Serialize, Deserialize)]
struct Job {
    id: u64,
    task: String,
    /// With the default, a queue written without this field still opens.
    #[serde(default)]
    attempts: u32,
}

impl Record for Job {
    type Id = u64;

    fn id(&self) -> &u64 {
        &self.id
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<_> = std::env::args().skip(1).collect();
    let open = |dir| Repository::open(dir, SerdeCodec, RepositoryOptions::default());
    match args.as_slice() {
        [dir, command, tasks @ ..] if command == "add" => add(&open(dir)?, tasks),
        [dir, command] if command == "work" => work(&open(dir)?),
        _ => Err("usage: job_queue QUEUE add TASK... | job_queue QUEUE work".into()),
    }
}

/// Queues all the tasks or none.
fn add(queue: &Repository<Job>, tasks: &[String]) -> Result<(), Box<dyn Error>> {
    let next_id = queue.records().iter().map(|job| job.id + 1).max().unwrap_or(1);
    let jobs = (next_id..).zip(tasks).map(|(id, task)| Job { id, task: task.clone(), attempts: 0 });
    queue.update(jobs.map(Update::Create), true)?;
    println!("jobs waiting: {}", queue.len());
    Ok(())
}

/// Runs each job at least once, oldest first.
fn work(queue: &Repository<Job>) -> Result<(), Box<dyn Error>> {
    let mut jobs: Vec<_> = queue.records().into_iter().collect();
    jobs.sort_by_key(|job| job.id);
    for job in jobs {
        let attempts = job.attempts + 1;
        queue.update([Update::Update(Job { attempts, ..Job::clone(&job) })], true)?;
        println!("job {}, attempt {attempts}: {}", job.id, job.task);
        // Not forced: if power loss takes this, the job merely runs again.
        queue.update([Update::Delete(job.id)], false)?;
    }
    Ok(())
}
