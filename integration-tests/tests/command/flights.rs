//! The main job: a real CSV goes through every layer to a published dataset.

use std::fs;

use crate::folder::{Folder, IMPORT_FLIGHTS};

#[test]
fn flights_are_imported_queried_changed_and_published() {
    let folder = Folder::with_flights(usize::MAX);
    folder.run(IMPORT_FLIGHTS);
    assert_eq!(folder.count_published("flights"), 336_776);

    for (condition, count, index) in [
        ("origin = 'JFK' AND dest = 'LAX'", 11_262, Some("flights_origin_dest")),
        ("tailnum = 'N14228'", 111, Some("flights_tailnum")),
        ("dep_delay >= 120", 9888, Some("flights_dep_delay")),
        ("dep_delay IS NULL", 8255, None),
        ("NOT (dep_delay > 0)", 200_089, None),
    ] {
        assert_eq!(folder.count("flights", condition), count, "{condition}");
        let plan = folder.run(&format!("query db flights --explain --where \"{condition}\""));
        assert!(index.is_none_or(|index| plan.contains(&format!("index {index:?}"))), "{plan}");
    }

    let last_day = "month = 12 AND day = 31";
    assert_eq!(folder.count("flights", last_day), 776);
    folder.run(&format!("delete db flights --where '{last_day}'"));
    folder.run("publish db blobs");
    assert_eq!(folder.count_published("flights"), 336_000);
    let (snapshots, deltas) = (blob_sizes(&folder, "snapshot-"), blob_sizes(&folder, "delta-"));
    assert!(deltas.len() == 1 && deltas[0] * 100 < snapshots[0], "{deltas:?} {snapshots:?}");
    folder.run("check db");
}

/// Ascending.
fn blob_sizes(folder: &Folder, prefix: &str) -> Vec<u64> {
    let blobs = fs::read_dir(folder.path("blobs")).unwrap().map(Result::unwrap);
    let blobs = blobs.filter(|blob| blob.file_name().to_string_lossy().starts_with(prefix));
    let mut sizes: Vec<_> = blobs.map(|blob| blob.metadata().unwrap().len()).collect();
    sizes.sort_unstable();
    sizes
}
