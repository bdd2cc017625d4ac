# What all test nodes share. integration-tests/servers adds each node's addresses.
cluster_name: stratal
partitioner: org.apache.cassandra.dht.Murmur3Partitioner
endpoint_snitch: SimpleSnitch
num_tokens: 1
auto_bootstrap: false

# The two settings that docs/cluster.md recommends.
commitlog_sync: batch
paxos_variant: v2

# As in the file that Cassandra ships, where it differs from the built-in default.
column_index_size: 4KiB

# Few threads and patient timeouts, for a small and busy machine.
concurrent_reads: 4
concurrent_writes: 16
concurrent_compactors: 1
read_request_timeout: 10s
write_request_timeout: 10s
cas_contention_timeout: 10s
auto_snapshot: false
