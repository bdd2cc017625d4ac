//! Comparing a state with a dump by ordinals that Java wrote.

use std::path::Path;

use anyhow::{Context, Result};
use stratal_hollow_producer::{State, inspect};

/// Numbers and escapes can be spelled in several ways, so lines are compared parsed.
fn parsed(dump: &str) -> Vec<String> {
    let parse = |line: &str| match serde_json::from_str::<serde_json::Value>(line) {
        Ok(value) => value.to_string(),
        // The parser refuses unpaired surrogates.
        Err(_) => line.to_lowercase(),
    };
    dump.lines().map(parse).collect()
}

pub(crate) fn assert_dump(state: &State, path: &Path) -> Result<()> {
    let mut ours = Vec::new();
    inspect::dump_ordinals(state, None, &mut ours)?;
    let expected = std::fs::read_to_string(path).with_context(|| path.display().to_string())?;
    let (ours, expected) = (parsed(&String::from_utf8(ours)?), parsed(&expected));
    for (ours, expected) in ours.iter().zip(&expected) {
        assert_eq!(ours, expected, "{}", path.display());
    }
    assert_eq!(ours.len(), expected.len(), "{}", path.display());
    Ok(())
}
