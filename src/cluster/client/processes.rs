//! Worker processes on this machine, for one session.

use std::ffi::OsString;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use crate::cluster::failure;
use crate::cluster::net::{ClusterKey, random_id};
use crate::error::Result;
use crate::kernel::LOCAL_RANK;

/// Each also ends by itself when its standard input closes, however this process ends.
#[derive(Default)]
pub(super) struct Processes(Vec<Child>);

impl Processes {
    /// The processes, their addresses, and the key that was made for them.
    pub fn start(command: &[OsString], nodes: usize) -> Result<(Self, Vec<String>, ClusterKey)> {
        let (program, first) = command.split_first().ok_or_else(|| failure("no command starts a worker"))?;
        let secret = format!("{:032x}{:032x}", random_id()?, random_id()?);
        let cannot_start = |why: &dyn std::fmt::Display| {
            failure(format!("cannot start a worker with `{}`: {why}", program.display()))
        };
        let mut command = Command::new(program);
        command
            .args(first)
            .args(["worker", "--listen", "127.0.0.1:0", "--attached"])
            .env(ClusterKey::VARIABLE, &secret);
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut processes = Self::default();
        for rank in 0..nodes {
            command.env(LOCAL_RANK, rank.to_string());
            processes.0.push(command.spawn().map_err(|error| cannot_start(&error))?);
        }
        let key = ClusterKey::new(&secret)?;
        let address = |child: &mut Child| {
            let line = child.stdout.take().and_then(|output| BufReader::new(output).lines().next()?.ok());
            let address = line.and_then(|line| line.strip_prefix("listening on ").map(str::to_owned));
            address.ok_or_else(|| cannot_start(&"it gave no address"))
        };
        let addresses = processes.0.iter_mut().map(address).collect::<Result<_>>()?;
        Ok((processes, addresses, key))
    }
}

impl Drop for Processes {
    fn drop(&mut self) {
        self.0.iter_mut().for_each(|child| drop(child.kill()));
        self.0.iter_mut().for_each(|child| drop(child.wait()));
    }
}
