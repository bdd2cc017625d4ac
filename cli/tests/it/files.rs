//! `rfile`, `wal` and the help.

use std::fs;

use stratal_wal::{Log, LogOptions};

use crate::shell::{Shell, assert_has, lines};

fn entry(row: &str) -> String {
    format!(
        r#"{{"group":null,"row":"{row}","family":"f","qualifier":"q","visibility":"","timestamp":1,"deleted":false,"value":"é"}}"#
    )
}

#[test]
fn entries_are_sorted_into_an_rfile_and_dumped() {
    let shell = Shell::new();
    shell.write("in", lines(&[&entry("b"), &entry("a")]));
    shell.fails("rfile write in out.rf", &["line 2"]);
    assert!(!shell.path("out.rf").exists());

    assert_has(&shell.ok("rfile write in out.rf --sort --codec zstd"), &["out.rf: 2 entries"]);
    assert_eq!(shell.ok("rfile dump out.rf"), lines(&[&entry("a"), &entry("b")]));
    assert_has(&shell.ok("rfile info out.rf"), &["zstd"]);
    assert_has(&shell.ok("rfile verify out.rf"), &["ok: 2 entries"]);
    shell.fails("rfile verify in", &["not an RFile"]);

    shell.write("splits", "\u{feff}a\r\n");
    assert_eq!(shell.ok("rfile write in part.rf --splits splits").matches("1 entry").count(), 2);
}

#[test]
fn a_damaged_log_fails_verification_and_is_salvaged() {
    let shell = Shell::new();
    let log =
        Log::open(shell.path("log"), LogOptions::default(), |_, _| Ok::<_, stratal_wal::Error>(()))
            .unwrap();
    for record in ["first", "second", "third"] {
        log.append(record.as_bytes()).unwrap();
        log.sync().unwrap();
    }
    log.close().unwrap();
    assert_has(&shell.ok("wal info log"), &["3 records"]);
    assert_has(&shell.ok("wal verify log"), &["ok: 3 records"]);

    for file in fs::read_dir(shell.path("log")).unwrap().map(|file| file.unwrap().path()) {
        let mut bytes = fs::read(&file).unwrap();
        if let Some(at) = bytes.windows(6).position(|window| window == b"second") {
            bytes[at] ^= 1;
            fs::write(file, bytes).unwrap();
        }
    }
    shell.fails("wal verify log", &["byte"]);
    assert_has(
        &shell.ok("wal salvage log some"),
        &["Copied 1 log record", "Lost 1 record", "--past-gaps"],
    );
    shell.ok("wal salvage log most --past-gaps");
    assert_has(&shell.ok("wal verify most"), &["ok: 2 records"]);
}

#[test]
fn every_subcommand_has_an_example_and_is_completed() {
    let shell = Shell::new();
    let completions = shell.ok("completions bash");
    let mut pending = vec![String::new()];
    while let Some(command) = pending.pop() {
        let help = shell.ok(&format!("{command} --help"));
        assert_has(&help, &["Example"]);
        let listing = help
            .split("Commands:\n")
            .skip(1)
            .flat_map(|rest| rest.lines().take_while(|line| !line.is_empty()));
        let names = listing
            .filter(|line| !line.starts_with("   "))
            .filter_map(|line| line.split_whitespace().next());
        for name in names.filter(|name| *name != "help") {
            assert_has(&completions, &[name]);
            pending.push(format!("{command} {name}"));
        }
    }
}
