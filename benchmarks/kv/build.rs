//! Lets the benchmark find the RocksDB that `setup` installed.

fn main() {
    println!("cargo:rerun-if-env-changed=ROCKSDB_LIB_DIR");
    let dir = std::env::var("ROCKSDB_LIB_DIR").expect("build through benchmarks/run");
    println!("cargo:rustc-link-arg=-Wl,-rpath,{dir}");
}
