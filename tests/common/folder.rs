//! Running the command as a user does.

use std::io::Write;
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;

/// A folder with a small weighted graph, to run commands in.
pub struct Folder(pub TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap()).with("roads.txt", "1 2 5\n2 3 1\n1 3 9\n3 4 2\n7 8 1\n")
    }

    pub fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        std::fs::write(self.0.path().join(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.0.path().join(name)).unwrap()
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_graphq"));
        command.args(line.split(' ')).current_dir(&self.0).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn attempt(&self, line: &str, input: &str) -> Output {
        let mut child = self.command(line).stdin(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        child.wait_with_output().unwrap()
    }

    pub fn output(&self, line: &str) -> String {
        let Output { status, stdout, stderr } = self.attempt(line, "");
        assert!(status.success(), "{line}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    /// The command must exit with `code`, say all of `words`, and leave nothing behind.
    pub fn refuses(&self, line: &str, code: i32, words: &[&str]) {
        let files = || std::fs::read_dir(&self.0).unwrap().count();
        let (before, Output { status, stdout, stderr }) = (files(), self.attempt(line, ""));
        let said = String::from_utf8(stderr).unwrap();
        assert_eq!((status.code(), stdout.len(), files()), (Some(code), 0, before), "{line}: {said}");
        words.iter().for_each(|word| assert!(said.contains(word), "{line} does not say {word}: {said}"));
    }
}
