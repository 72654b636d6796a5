//! Workers that read their parts from a bucket, and write theirs to it.

use super::Bucket;

#[test]
fn a_cluster_goes_from_objects_to_objects() {
    let Some(bucket) = Bucket::find() else { return };
    // The large one has several row groups and several blocks, and is shared among the workers.
    for (name, scale) in [("a", 4), ("b", 15), ("c", 5)] {
        bucket.output(&format!("generate uniform --scale {scale} shared-{name}.parquet"));
        bucket.upload(&format!("shared-{name}.parquet"));
    }
    bucket.put(
        "degree.dl",
        "Edge(vertex a, vertex b). Sum(vertex a, long sum). Sum(a, $sum(b)) :- Edge(a, b).",
    );
    bucket.put("show.dl", "Sum(long a, long sum). ?- Sum(a, sum).");
    let run = "run s3://graphq/data/degree.dl s3://graphq/data/shared-*.parquet --backend cpu";
    let expected = bucket.output(&format!("{run} --sort a"));
    for (nodes, note) in
        [(" --nodes 3", "reading 3 files"), (" --nodes 2", "reading 2 files"), ("", "reading 1 file")]
    {
        let written = bucket.attempt(&format!("{run} --output Sum=s3://graphq/sums/{nodes}"));
        let said = String::from_utf8(written.stderr).unwrap();
        assert!(written.status.success() && !said.contains("the client"), "{said}");
        let read = bucket.attempt("run s3://graphq/data/show.dl --input Sum=s3://graphq/sums --sort a");
        assert!(String::from_utf8(read.stderr).unwrap().contains(note));
        assert!(String::from_utf8(read.stdout).unwrap() == expected);
    }
    bucket.refuses(&format!("{run} --nodes 2 --output Sum=s3://graphq/data/"), "is read from that folder");
    bucket.put("taken/mine.txt", "1 2\n");
    bucket.refuses(&format!("{run} --nodes 2 --output Sum=s3://graphq/data/taken/"), "no part of a result");
}
