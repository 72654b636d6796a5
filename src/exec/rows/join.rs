//! A select on one block.
//!
//! A block is in cache, so each stage takes all its rows at once. Steps run as early as they can, even those
//! that may fail: the region then declines. A join that needs more than look-ups runs as a [`Pipeline`].

use std::ops::Range;
use std::sync::Arc;

use super::block::Block;
use super::order::{self, Lookup, Operand, Stage, Stages};
use crate::error::Result;
use crate::exec::Relation;
use crate::exec::select::{Expansion, Index, Input, Pipeline, Threads};
use crate::kernel::{Vertices, eval};
use crate::limits::{Limits, check_addressable, take_affordably};
use crate::plan::{Expr, Select};
use crate::storage::{Batch, Codes, Column, Dictionary, DictionaryColumn, Type, positions};

pub(super) struct Join {
    select: Select,
    operands: Vec<Operand>,
    /// The atom that is scanned, whose order the rows keep.
    driver: usize,
    method: Method,
}

enum Method {
    Stages(Stages),
    Pipeline(Pipeline),
}

/// A column for each variable. One with a single value has it for every row, and an unused one has none.
struct Frame {
    rows: usize,
    variables: Vec<Column>,
}

impl Join {
    /// Some atom must read the block. Tables keyed by vertices of `ids` are read as arrays.
    pub fn new(
        select: Select,
        operands: Vec<Operand>,
        ids: &Arc<Dictionary>,
        limits: &Limits,
    ) -> Result<Self> {
        let driver = order::driver(&select, &operands);
        let Some((select, stages)) = order::stages(&select, &operands, driver, ids)? else {
            let inputs = Vec::from_iter(operands.iter().map(|operand| match operand {
                Operand::Block(_) => Input { runs: &[], key: None },
                Operand::Fixed(relation) => Input::fixed(relation),
            }));
            let pipeline = Pipeline::plan_from(driver, &select, &inputs, false, limits)?;
            pipeline.prepare(&inputs, limits)?;
            return Ok(Self { select, operands, driver, method: Method::Pipeline(pipeline) });
        };
        for (stage, _) in &stages {
            if let Stage::Gather(table, ..) = stage {
                table.fetch()?;
            }
            // Threads would race to build an index.
            if let Stage::Expand(lookup, _) | Stage::Absent(lookup) = stage
                && let Operand::Fixed(relation) = &operands[lookup.input]
            {
                let index = Index::of(relation, &lookup.keys, limits)?;
                if let Stage::Expand(_, binds) = stage {
                    binds.iter().try_for_each(|&(column, _)| index.slice(column, 0..0).map(drop))?;
                }
            }
        }
        Ok(Self { select, operands, driver, method: Method::Stages(stages) })
    }

    pub fn run(&self, block: &mut Block) -> Result<Batch> {
        let inputs =
            self.operands.iter().map(|operand| operand.relation(block)).collect::<Result<Vec<_>>>()?;
        let stages = match &self.method {
            Method::Stages(stages) => stages,
            Method::Pipeline(pipeline) => {
                let inputs = Vec::from_iter(inputs.iter().map(Input::fixed));
                return pipeline
                    .collect(&inputs, Threads::One, &block.limits)
                    .inspect(|rows| block.held(rows.rows));
            }
        };
        let scanned = inputs[self.driver].batch()?;
        let unused = Column::empty(&Type::Bool);
        let mut frame = Frame { rows: scanned.rows, variables: vec![unused; self.select.variables.len()] };
        for (&variable, column) in self.select.atoms[self.driver].iter().zip(scanned.columns) {
            frame.variables[variable] = column;
        }
        for (stage, live) in stages {
            if frame.rows > 0 {
                self.apply(stage, &mut frame, live, &inputs, &block.limits)?;
                block.held(frame.rows);
            }
        }
        let columns = self.select.output.iter().map(|value| frame.evaluate(value)).collect::<Result<_>>()?;
        Ok(Batch { rows: frame.rows, columns })
    }

    fn apply(
        &self,
        stage: &Stage,
        frame: &mut Frame,
        live: &[usize],
        inputs: &[Relation],
        limits: &Limits,
    ) -> Result<()> {
        let locate = |Lookup { input, keys, probes }: &Lookup| -> Result<_> {
            let index = Index::of(&inputs[*input], keys, limits)?;
            let probes = probes.iter().map(|&probe| frame.evaluate(&self.select.variable(probe)));
            let spans = index.locate(probes.collect::<Result<Vec<_>>>()?.iter(), frame.rows)?;
            Ok((index, spans))
        };
        match stage {
            Stage::Constants(values) => {
                values.iter().for_each(|(at, value)| frame.variables[*at] = value.clone())
            }
            Stage::Filter(condition) => {
                frame.keep(live, &eval::matching(condition, &frame.variables, frame.rows)?)?
            }
            Stage::Bind(variable, value) => frame.variables[*variable] = frame.evaluate(value)?,
            Stage::Absent(lookup) => {
                let unmatched = positions(&locate(lookup)?.1, Range::is_empty);
                frame.keep(live, &unmatched)?;
            }
            Stage::Gather(table, probe, variables) => {
                let vertices = frame.evaluate(&self.select.variable(*probe))?;
                let vertices = frame.keep_present(live, &vertices, table)?;
                for (&variable, array) in
                    variables.iter().zip(&table.columns).filter(|(at, _)| live.contains(at))
                {
                    let values = match &vertices {
                        Codes::Run(run) => array.slice(run.start as usize..run.end as usize)?,
                        Codes::Listed(codes) => array.take(codes)?,
                    };
                    frame.variables[variable] = values.with_type(&self.select.variables[variable]);
                }
            }
            Stage::Expand(lookup, binds) => {
                let (index, spans) = locate(lookup)?;
                let matches: usize = spans.iter().map(Range::len).sum();
                check_addressable(matches)?;
                let _lease = limits.lease(matches * size_of::<u64>() * (1 + live.len()))?;
                let mut pairs =
                    if matches > 0 { Expansion::new(&spans, matches).pairs(0) } else { Default::default() };
                frame.take(live, &pairs.rows)?;
                if let Some(listed) = index.listed() {
                    pairs.positions.iter_mut().for_each(|at| *at = listed[*at as usize]);
                }
                // The rows of consecutive vertices lie end to end.
                let is_slice =
                    index.listed().is_none() && spans.array_windows().all(|[a, b]| a.end == b.start);
                for &(column, variable) in binds {
                    frame.variables[variable] = match spans[0].start as usize {
                        first if is_slice => index.slice(column, first..first + matches)?,
                        _ => index.take(column, &pairs.positions)?,
                    };
                }
            }
        }
        Ok(())
    }
}

impl Frame {
    fn evaluate(&self, expr: &Expr) -> Result<Column> {
        eval::evaluate(expr, &self.variables, self.rows)
    }

    fn take(&mut self, live: &[usize], rows: &[u32]) -> Result<()> {
        for &variable in live {
            if self.variables[variable].len() > 1 {
                self.variables[variable] = take_affordably(&self.variables[variable], rows)?;
            }
        }
        self.rows = rows.len();
        Ok(())
    }

    /// Given rows that ascend without repeats.
    fn keep(&mut self, live: &[usize], rows: &[u32]) -> Result<()> {
        if rows.len() == self.rows { Ok(()) } else { self.take(live, rows) }
    }

    /// Keeps the rows whose vertex has a row in `table`, and gives those vertices.
    fn keep_present(&mut self, live: &[usize], vertices: &Column, table: &Vertices) -> Result<Codes> {
        let present = table.present.bitmap()?;
        if let (Column::Dictionary(DictionaryColumn { codes, dictionary, .. }), None) = (vertices, present)
            && Arc::ptr_eq(dictionary, &table.ids)
        {
            return Ok(codes.clone());
        }
        let codes = table.ids.find(vertices);
        let rows = match present.map(|present| &present.words[..]) {
            None => positions(&codes[..], |&code| code != Dictionary::MISSING),
            Some(words) => {
                let has_row = move |&code: &u32| {
                    words.get(code as usize / 64).is_some_and(|word| word >> (code % 64) & 1 == 1)
                };
                if codes.iter().all(has_row) {
                    return Ok(Codes::Listed(codes));
                }
                positions(&codes[..], has_row)
            }
        };
        self.keep(live, &rows)?;
        let kept = || rows.iter().map(|&row| codes[row as usize]).collect();
        Ok(Codes::Listed(if rows.len() == codes.len() { codes.clone() } else { kept() }))
    }
}
