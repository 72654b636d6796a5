//! `s3://`, against the server that `.ci/start-s3` starts on loopback.
#![cfg(all(feature = "cli", feature = "parquet", feature = "s3"))]

mod mock;
#[cfg(feature = "cluster")]
mod parts;
#[cfg(feature = "cluster")]
mod redirects;

use std::process::{Command, Output};

use tempfile::TempDir;

/// With no other setting in its environment, the command can contact only this endpoint.
fn command(endpoint: &str, secret: &str, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_graphq"));
    command.args(line.split(' ')).env_clear().envs([
        ("AWS_ENDPOINT_URL", endpoint),
        ("AWS_ACCESS_KEY_ID", "test"),
        ("AWS_SECRET_ACCESS_KEY", secret),
        ("AWS_REGION", "us-east-1"),
    ]);
    command
}

struct Bucket {
    endpoint: String,
    secret: String,
    folder: TempDir,
}

impl Bucket {
    fn find() -> Option<Self> {
        let (Ok(port), Ok(secret)) =
            (std::env::var("GRAPHQ_TEST_S3_PORT"), std::env::var("GRAPHQ_TEST_S3_SECRET"))
        else {
            eprintln!("skipped: there is no S3 server; `source .ci/start-s3` starts one");
            return None;
        };
        let endpoint = format!("http://127.0.0.1:{}", port.parse::<u16>().unwrap());
        Some(Self { endpoint, secret, folder: tempfile::tempdir().unwrap() })
    }

    fn put(&self, name: &str, contents: &str) {
        let path = self.folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap())
            .and_then(|()| std::fs::write(path, contents))
            .unwrap();
        self.upload(name);
    }

    /// Moves a file of the folder into the bucket.
    fn upload(&self, name: &str) {
        let mut curl = Command::new("curl");
        curl.args([
            "--silent",
            "--show-error",
            "--fail",
            "--noproxy",
            "*",
            "--retry",
            "60",
            "--retry-delay",
            "1",
        ])
        .args(["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", &format!("test:{}", self.secret)])
        .args(["--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD", "--upload-file", name])
        .arg(format!("{}/graphq/data/{}", self.endpoint, name.replace('=', "%3D")));
        assert!(curl.current_dir(&self.folder).status().unwrap().success());
        std::fs::remove_file(self.folder.path().join(name)).unwrap();
    }

    fn attempt(&self, line: &str) -> Output {
        command(&self.endpoint, &self.secret, line).current_dir(&self.folder).output().unwrap()
    }

    fn output(&self, line: &str) -> String {
        let Output { status, stdout, stderr } = self.attempt(line);
        assert!(status.success(), "{line}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    fn refuses(&self, line: &str, words: &str) {
        let Output { status, stderr, .. } = self.attempt(line);
        let said = String::from_utf8(stderr).unwrap();
        assert!(status.code() == Some(1) && said.contains(words), "{line}: {said}");
    }
}

#[test]
fn graphs_are_read_in_every_kind_of_format() {
    let Some(bucket) = Bucket::find() else { return };
    bucket.put("graph.txt", "1 2\n2 3\n3 1\n");
    for name in ["graph.csr", "graph.parquet", "graph.tsv.gz"] {
        bucket.output(&format!("convert s3://graphq/data/graph.txt {name}"));
        bucket.upload(name);
        assert_eq!(
            bucket.output(&format!("run triangles s3://graphq/data/{name} --backend cpu")),
            "count\n1\n"
        );
    }
}

#[test]
fn a_program_its_input_and_a_load_of_several_requests_are_read() {
    let Some(bucket) = Bucket::find() else { return };
    let padding = "x".repeat(10_000);
    bucket.put("long.csv", &(1..=1000).map(|row| format!("{row},{padding}\n")).collect::<String>());
    bucket.put("factor.csv", "by\n2\n");
    bucket.put(
        "total.myl",
        "rows = load('s3://graphq/data/long.csv', csv(schema(n:int, s:string)));
         x = select sum(n * f.by) as n, sum(len(s)) as s from rows, scan(Factor) f; dump(x);",
    );
    let line = "run s3://graphq/data/total.myl --input Factor=s3://graphq/data/factor.csv";
    assert_eq!(bucket.output(line), "n\ts\n1001000\t10000000\n");
}

#[test]
fn a_folder_or_a_pattern_is_one_input() {
    let Some(bucket) = Bucket::find() else { return };
    bucket.put("runs/_SUCCESS", "");
    for (run, edges) in [(1, "1 2\n2 3\n"), (2, "3 1\n")] {
        bucket.put(&format!("texts/{run}.txt"), edges);
        std::fs::create_dir(bucket.folder.path().join(format!("runs/run={run}"))).unwrap();
        bucket.output(&format!("convert s3://graphq/data/texts/{run}.txt runs/run={run}/a.parquet"));
        bucket.upload(&format!("runs/run={run}/a.parquet"));
    }
    bucket.put("texts/empty.txt", "");
    for input in ["runs", "runs/", "runs/*/*.parquet", "texts", "texts/?.txt"] {
        assert_eq!(
            bucket.output(&format!("run triangles s3://graphq/data/{input} --backend cpu")),
            "count\n1\n"
        );
    }
    bucket.put("runs.myl", "t = scan(T); x = select sum(run) as total from t; dump(x);");
    assert_eq!(bucket.output("run s3://graphq/data/runs.myl --input T=s3://graphq/data/runs"), "total\n4\n");
    assert_eq!(bucket.output("convert s3://graphq/data/texts/empty.txt -"), "source\ttarget\n");
    bucket.refuses("info s3://graphq/data/texts/*.csv", "no file matches");
    bucket.put("runs/_delta_log/0.json", "{}");
    bucket.refuses("info s3://graphq/data/runs/run=1", "Delta");
}

#[test]
#[cfg(feature = "cluster")]
fn checkpoints_are_saved_and_removed() {
    let Some(bucket) = Bucket::find() else { return };
    std::fs::write(bucket.folder.path().join("graph.txt"), "1 2\n2 3\n3 1\n1 3\n").unwrap();
    bucket.output(
        "run pagerank graph.txt --param iterations=4 --backend cpu --nodes 2 --stats stats.json \
         --checkpoint s3://graphq/saved --checkpoint-every 0s",
    );
    let stats = std::fs::read_to_string(bucket.folder.path().join("stats.json")).unwrap();
    assert_eq!(serde_json::from_str::<serde_json::Value>(&stats).unwrap()["recovery"]["checkpoints"], 3);
    // Some servers keep an empty folder, and others do not.
    bucket.refuses("info s3://graphq/saved", "there is no ");
}

#[test]
fn failures_name_the_object() {
    let Some(bucket) = Bucket::find() else { return };
    bucket.put("bad.txt", "1 2\n2 3\n3\n");
    bucket.refuses("info s3://graphq/data/bad.txt", "s3://graphq/data/bad.txt:3");
    bucket.refuses("info s3://graphq/absent.txt", "s3://graphq/absent.txt: there is no such object");
    bucket.refuses("info s3://graphq", "s3://BUCKET/KEY");
    bucket.refuses("info s3://graphq?x/data/bad.txt", "s3://BUCKET/KEY");
    Bucket { secret: "wrong".into(), ..bucket }.refuses("info s3://graphq/data/bad.txt", "access is denied");
}
