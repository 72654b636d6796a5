//! The value that each BFS level gives its vertices, and how it is stored.

use bytemuck::cast_vec;

use crate::cpu::parts::tabulate;
use crate::error::Result;
use crate::kernel::propagate::Depths;
use crate::kernel::simd::Simd;
use crate::storage::{Column, Number, Type, Value};

/// The current level's value. A vertex stores it as a 32-bit mark: the value's own bits if they fit, and
/// otherwise the level's number.
pub(super) struct DepthCounter<'a> {
    step: &'a Value,
    value: Value,
    /// The bits of each level's value so far, if they take 64.
    wide: Vec<u64>,
}

impl<'a> DepthCounter<'a> {
    pub fn new(depths: &'a Depths) -> Self {
        let mut depths = Self { step: &depths.step, value: depths.first.clone(), wide: Vec::new() };
        depths.record();
        depths
    }

    pub fn value(&self) -> &Value {
        &self.value
    }

    #[inline(always)]
    pub fn mark(&self) -> u32 {
        match self.value {
            Value::Int(value) => value as u32,
            Value::Float(value) => value.to_bits(),
            _ => self.wide.len() as u32 - 1,
        }
    }

    /// Moves to the next level. `None` if its value overflows.
    #[inline(always)]
    pub fn next_depth(&mut self) -> Option<()> {
        match (&mut self.value, self.step) {
            (Value::Int(value), Value::Int(step)) => *value = value.checked_add(*step)?,
            (Value::Long(value), Value::Long(step)) => *value = value.checked_add(*step)?,
            (Value::Float(value), Value::Float(step)) => *value += step,
            (Value::Double(value), Value::Double(step)) => *value += step,
            _ => return None,
        }
        self.record();
        Some(())
    }

    pub fn column(&self, simd: Simd, marks: Vec<u32>) -> Result<Column> {
        let bits = |&mark: &u32| self.wide[(mark as usize).min(self.wide.len() - 1)];
        let wide = || tabulate(simd, marks.len(), |range| marks[range].iter().map(bits));
        Ok(match self.value.ty() {
            Type::Int => i32::column(cast_vec(marks)),
            Type::Float => f32::column(cast_vec(marks)),
            Type::Long => i64::column(cast_vec(wide()?)),
            _ => f64::column(cast_vec(wide()?)),
        })
    }

    #[inline(always)]
    fn record(&mut self) {
        match self.value {
            Value::Long(value) => self.wide.push(value as u64),
            Value::Double(value) => self.wide.push(value.to_bits()),
            _ => {}
        }
    }
}
