//! A query as a sequence of stages.

use super::Input;
use super::bounds::Bound;
use super::index::Keys;
use crate::plan::Expr;

/// An ordered query. It can run again on other inputs of the same types.
pub(crate) struct Pipeline {
    pub(super) variables: usize,
    pub(super) stages: Vec<Stage>,
    pub(super) output: Vec<Expr>,
    /// Estimates of the rows that all the stages handle, and of those that come out.
    pub cost: f64,
    pub rows: f64,
}

pub(super) struct Stage {
    pub action: Action,
    /// The variables that are still needed afterwards. No other is carried on.
    pub live: Vec<usize>,
}

pub(super) enum Action {
    Filter(Expr),
    Bind(Binding),
    Unnest(Binding),
    Join(Join),
    /// Keeps a row if it has a match, or only if it has none.
    Exists {
        lookup: Lookup,
        wanted: bool,
    },
    /// The same joins in several orders. A row takes the one whose first join gives it the fewest
    /// matches and probes the rest, which is what makes a cyclic join worst-case optimal.
    Choose(Vec<Vec<Stage>>),
}

/// Extends a row by each of its matches.
pub(super) struct Join {
    pub lookup: Lookup,
    /// What later filters imply, so that most rows which would fail them need not be matched.
    pub bounds: Vec<Bound>,
    /// Each column that is read, and the variable that gets its value.
    pub binds: Vec<(usize, usize)>,
}

pub(super) struct Binding {
    pub variable: usize,
    pub value: Expr,
    /// A join key may be computed ahead of its guards. A batch on which that fails takes these
    /// stages instead of the remaining ones, and they keep to the written order.
    pub on_failure: Option<Vec<Stage>>,
}

/// The rows of an input whose `keys` equal the variables `probes`.
pub(super) struct Lookup {
    pub input: usize,
    pub keys: Keys,
    pub probes: Vec<usize>,
}

impl From<Action> for Stage {
    fn from(action: Action) -> Self {
        Self { action, live: Vec::new() }
    }
}

impl Stage {
    pub fn lookup(&self) -> Option<&Lookup> {
        match &self.action {
            Action::Join(Join { lookup, .. }) | Action::Exists { lookup, .. } => Some(lookup),
            _ => None,
        }
    }
}

/// Works out backwards what each stage has to keep.
pub(super) struct Liveness<'a> {
    pub inputs: &'a [Input<'a>],
    pub output: Vec<usize>,
    /// Whether the consumer ignores repeated rows.
    pub as_set: bool,
}

impl Liveness<'_> {
    /// Given the variables needed after `stages`, gives those needed before.
    pub fn trim(&self, stages: &mut [Stage], mut live: Vec<usize>) -> Vec<usize> {
        for stage in stages.iter_mut().rev() {
            stage.live = live.clone();
            match &mut stage.action {
                Action::Filter(condition) => live.extend(condition.variables()),
                Action::Bind(binding) | Action::Unnest(binding) => {
                    live.retain(|&variable| variable != binding.variable);
                    live.extend(binding.value.variables());
                    if let Some(stages) = &mut binding.on_failure {
                        live.extend(self.trim(stages, self.output.clone()));
                    }
                }
                Action::Exists { lookup, .. } => live.extend(&lookup.probes),
                Action::Join(Join { lookup, bounds, binds }) => {
                    binds.retain(|(_, variable)| live.contains(variable));
                    live.retain(|variable| binds.iter().all(|(_, bound)| bound != variable));
                    live.extend(&lookup.probes);
                    live.extend(bounds.iter().flat_map(|bound| &bound.operands).flat_map(Expr::variables));
                    if self.as_set && binds.is_empty() && self.inputs[lookup.input].key.is_none() {
                        let lookup =
                            Lookup { keys: lookup.keys.clone(), probes: lookup.probes.clone(), ..*lookup };
                        stage.action = Action::Exists { lookup, wanted: true };
                    }
                }
                Action::Choose(orders) => {
                    live = orders.iter_mut().flat_map(|order| self.trim(order, live.clone())).collect();
                }
            }
            live.sort_unstable();
            live.dedup();
        }
        live
    }
}
