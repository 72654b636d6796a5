//! Saves this worker's part of a running query, and takes a share of what any number of workers have saved.

mod files;
mod restore;
mod save;

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::sync::Weak;

use hashbrown::HashSet;

use super::Node;
use crate::cluster::wire::{Checkpointing, FileId, Piece};
use crate::error::Result;
use crate::exec::{Checkpoints, Snapshot};
use crate::formats::{Folder, write_file};
use crate::plan::{Op, Plan};
use crate::storage::Type;

pub(super) struct Checkpointer<'a> {
    node: &'a Node<'a>,
    /// The plan, in the order by which the client knows it.
    plans: &'a [Plan],
    settings: Checkpointing,
    folder: Folder,
    irreplaceable: HashSet<Plan>,
    next_file: Cell<FileId>,
    /// The tables of the latest checkpoint. One that has not changed since is not written again.
    saved: RefCell<SavedTables>,
}

/// The identity of each relation, and its rows.
type SavedTables = Vec<(Weak<dyn Any + Send + Sync>, Vec<Piece>)>;

impl<'a> Checkpointer<'a> {
    /// Fails on every worker unless they all share the folder.
    pub fn new(node: &'a Node, plans: &'a [Plan], settings: Checkpointing) -> Result<Self> {
        let mesh = node.mesh;
        let marker = |worker| FileId { attempt: settings.attempt, worker, number: 0 };
        let mark = || -> Result<Folder> {
            let folder = node.allowed.folder(&settings.folder.path(), &node.local.monitor)?;
            folder.write(&marker(mesh.index).name(), |path| write_file(path, &mesh.name))?;
            Ok(folder)
        };
        let folder = mesh.agree(
            mark().map_err(|error| error.in_context(format_args!("{} cannot checkpoint", mesh.name))),
        )?;
        // To learn of this only after a loss would be too late.
        mesh.agree(folder.open(&marker((mesh.index + 1) % mesh.nodes).name()).map_err(|error| {
            error
                .in_context(format_args!("{} cannot read another node's checkpoints", mesh.name))
                .with_help("checkpoint to S3, or to a folder that all workers share")
        }))?;
        Ok(Self {
            node,
            plans,
            folder,
            irreplaceable: irreplaceable(plans, |plan| node.on_client.contains_key(plan)),
            next_file: FileId { number: 1, ..marker(mesh.index) }.into(),
            saved: RefCell::default(),
            settings,
        })
    }

    fn start_interval(&self) {
        self.node.mesh.set_alarm(Some(self.settings.interval));
    }
}

impl Checkpoints for Checkpointer<'_> {
    fn restore(&self) -> Result<Snapshot> {
        let snapshot = self.settings.latest.as_ref().map(|manifest| self.read(manifest)).transpose()?;
        self.start_interval();
        Ok(snapshot.unwrap_or_default())
    }

    fn is_due(&self) -> bool {
        self.node.mesh.has_rung()
    }

    fn save(&self, mut snapshot: Snapshot) -> Result<()> {
        snapshot.values.retain(|plan, _| self.irreplaceable.contains(plan));
        self.write(&snapshot)?;
        self.start_interval();
        Ok(())
    }
}

impl Drop for Checkpointer<'_> {
    fn drop(&mut self) {
        self.node.mesh.set_alarm(None);
    }
}

/// The nodes whose values a checkpoint keeps. To compute one again would repeat a loop or a recursion, or
/// might not give what the saved variables came from: the client draws at random and reads files, and floats
/// round by the number of workers.
fn irreplaceable(plans: &[Plan], is_on_client: impl Fn(&Plan) -> bool) -> HashSet<Plan> {
    let rounds = |plan: &Plan| match &plan.op {
        Op::Reduce(reduction) => reduction.placed_folds().any(|(fold, at)| fold.rounds(&plan.schema[at])),
        Op::Window(_) => plan.schema.iter().any(Type::is_float),
        _ => false,
    };
    let mut found = HashSet::new();
    for plan in plans {
        let inherits = plan.inputs.iter().any(|input| found.contains(input));
        if inherits || plan.op.binds().is_some() || is_on_client(plan) || rounds(plan) {
            found.insert(plan.clone());
        }
    }
    found
}
