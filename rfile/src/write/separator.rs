//! Short index keys.

use crate::KeyRef;
use crate::bytes::shared_prefix;
use crate::format::Output;

/// Appends a short key that is at least `last`, the end of one block, and below `next`, the start
/// of the following one. Where there is none, that is `last` itself.
pub(crate) fn put_separator(out: &mut Vec<u8>, last: KeyRef<'_>, next: KeyRef<'_>) {
    let (lows, highs) = (last.fields(), next.fields());
    // A made-up visibility could be an invalid one, so only the first three fields are cut.
    let cut = (0..3).find(|&field| lows[field] != highs[field]);
    match cut.and_then(|field| Some((field, between(lows[field], highs[field])?))) {
        Some((field, middle)) => {
            let mut fields: [&[u8]; 4] = lows;
            fields[field] = &middle;
            fields[field + 1..].fill(b"");
            out.put_full_key(KeyRef::from_fields(fields, 0, false));
        }
        None => out.put_full_key(last),
    }
}

/// A short string strictly between `low` and `high`.
fn between(low: &[u8], high: &[u8]) -> Option<Vec<u8>> {
    let shared = shared_prefix(low, high);
    if high.len() > shared + 1 {
        return Some(high[..=shared].to_vec());
    }
    let has_gap = *low.get(shared)? + 1 < high[shared];
    let raised =
        if has_gap { shared } else { (shared + 1..low.len()).find(|&at| low[at] < 0xff)? };
    Some([&low[..raised], &[low[raised] + 1]].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_separator_lies_strictly_between() {
        let mut random = fastrand::Rng::with_seed(2);
        let mut string = || -> Vec<u8> {
            (0..random.usize(..5)).map(|_| [0, 1, 2, 0xfe, 0xff][random.usize(..5)]).collect()
        };
        for _ in 0..20_000 {
            let (low, high) = (string(), string());
            if let Some(middle) = (low < high).then(|| between(&low, &high)).flatten() {
                assert!(low < middle && middle < high, "{low:?} {middle:?} {high:?}");
            }
        }
    }

    #[test]
    fn long_strings_get_short_separators() {
        assert_eq!(between(b"apple pie", b"apricot jam").unwrap(), b"apr");
        assert_eq!(between(b"apple pie", b"b").unwrap(), b"aq");
    }
}
