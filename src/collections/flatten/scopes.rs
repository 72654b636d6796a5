//! Where each term is evaluated.
//!
//! A closure's body and each branch of an `If` is a scope. A term goes in the innermost scope that
//! holds all its users, so it is evaluated once however many they are. One that was made before a
//! closure ran stays outside that closure, as it would in plain Rust.

use std::collections::BTreeMap;
use std::path::PathBuf;

use hashbrown::{HashMap, HashSet};

use crate::collections::term::{Kind, Term};
use crate::error::{Error, Result};
use crate::formats::BoundGraph;
use crate::optimize::Log;

/// Compiling recurses once for each scope.
const DEEPEST: usize = 200;
const OUTERMOST: usize = 0;

pub(super) struct Scopes {
    scopes: Vec<Scope>,
    /// The scope that an input of a term opens, by the term's serial number.
    opened: HashMap<(u64, usize), usize>,
    shared: HashSet<u64>,
    /// The file of each checkpoint, and whether it is saved. If so, the checkpoint's input is in no scope.
    pub checkpoints: HashMap<u64, (PathBuf, bool)>,
}

#[derive(Default)]
struct Scope {
    parent: usize,
    depth: usize,
    /// The serial number of a closure's variable.
    variable: Option<u64>,
    /// Each after its inputs.
    terms: Vec<Term>,
}

impl Scopes {
    pub fn of(query: &Term, graph: Option<&dyn BoundGraph>, log: &Log) -> Result<Self> {
        let (opened, shared, checkpoints) = Default::default();
        let mut this = Self { scopes: vec![Scope::default()], opened, shared, checkpoints };
        // Newest first: a term's users are all newer than it, so their scopes are known by its turn.
        let mut pending = BTreeMap::from([(query.serial, (query.clone(), OUTERMOST))]);
        while let Some((_, (term, users))) = pending.pop_last() {
            let scope = match term.kind {
                Kind::Variable => continue,
                Kind::Checkpoint(..) => OUTERMOST,
                _ => this.outside_later_closures(&term, users),
            };
            if scope != users && term.kind.is_aggregate() {
                log.record("hoist_invariant", None);
            }
            this.scopes[scope].terms.push(term.clone());
            if let Kind::Checkpoint(checkpoint, _) = &term.kind {
                let file = checkpoint.file(&term, graph)?;
                let is_saved = checkpoint.is_saved(&file);
                this.checkpoints.insert(term.serial, (file, is_saved));
                if is_saved {
                    log.record("load_checkpoint", None);
                    continue;
                }
            }
            for (index, input) in term.inputs.iter().enumerate() {
                let mut used_in = this.scope_of_input(&term, index, scope)?;
                if let Some((_, other)) = pending.get(&input.serial) {
                    used_in = this.around_both(used_in, *other);
                    this.shared.insert(input.serial);
                }
                pending.insert(input.serial, (input.clone(), used_in));
            }
        }
        this.scopes.iter_mut().for_each(|scope| scope.terms.reverse());
        Ok(this)
    }

    pub fn outermost(&self) -> &[Term] {
        &self.scopes[OUTERMOST].terms
    }

    /// The terms of the scope that an input opens, if it opens one.
    pub fn inside(&self, term: &Term, input: usize) -> &[Term] {
        self.opened.get(&(term.serial, input)).map_or(&[], |&scope| &self.scopes[scope].terms)
    }

    pub fn is_shared(&self, term: &Term) -> bool {
        self.shared.contains(&term.serial)
    }

    fn scope_of_input(&mut self, term: &Term, index: usize, parent: usize) -> Result<usize> {
        let variable = match term.kind {
            Kind::If if index > 0 => None,
            _ if index == 2 && term.kind.has_closure() => Some(term.inputs[1].serial),
            _ => return Ok(parent),
        };
        let depth = self.scopes[parent].depth + 1;
        if depth > DEEPEST {
            return Err(Error::program(format!("closures and branches are nested more than {DEEPEST} deep"))
                .with_help("collect a part of the query first, or look its cases up in a list"));
        }
        self.opened.insert((term.serial, index), self.scopes.len());
        self.scopes.push(Scope { parent, depth, variable, terms: Vec::new() });
        Ok(self.scopes.len() - 1)
    }

    fn outside_later_closures(&self, term: &Term, mut scope: usize) -> usize {
        let mut at = scope;
        while at != OUTERMOST {
            let Scope { parent, variable, .. } = self.scopes[at];
            match variable {
                Some(variable) if variable < term.serial => break,
                Some(_) => scope = parent,
                None => {}
            }
            at = parent;
        }
        scope
    }

    fn around_both(&self, mut a: usize, mut b: usize) -> usize {
        while a != b {
            let deeper = if self.scopes[a].depth > self.scopes[b].depth { &mut a } else { &mut b };
            *deeper = self.scopes[*deeper].parent;
        }
        a
    }
}
