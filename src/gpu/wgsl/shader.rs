//! A shader under construction: code, uniforms and arrays.

use std::fmt::Display;
use std::sync::Arc;

use memchr::memmem;

use super::arrays::{Access, Binding};
use super::soft::ENABLE_DOUBLES;
use super::{Kind, Scalar, template};
use crate::attempt::{Attempt, require};
use crate::gpu::device::DeviceArray;
use crate::storage::Value;

/// The threads of a workgroup: the most that every device allows.
pub(in crate::gpu) const GROUP: usize = 256;
/// Enough groups to fill any device several times over.
pub(in crate::gpu) const MOST_GROUPS: usize = 8192;

/// What a device can do beyond 32-bit arithmetic.
#[derive(Clone, Copy, Debug)]
pub(in crate::gpu) struct Abilities {
    pub longs: bool,
    pub doubles: bool,
    pub wide_atomics: bool,
    /// The lanes that can exchange values without shared memory: 1 without subgroups.
    pub subgroup: u32,
}

#[derive(Clone, Default)]
pub(in crate::gpu) struct Shader {
    pub text: String,
    /// The name, type and bits of each field of `uniforms`.
    uniforms: Vec<(String, Scalar, u64)>,
    pub bindings: Vec<Binding>,
    /// Some `ensure` in the code might fail.
    pub may_fail: bool,
}

impl Abilities {
    pub fn names(self) -> Vec<&'static str> {
        let named = [
            (self.longs, "long"),
            (self.doubles, "double"),
            (self.has_wide_atomics(), "64-bit atomics"),
            (self.subgroup > 1, "subgroups"),
        ];
        named.into_iter().filter_map(|(has, name)| has.then_some(name)).collect()
    }

    /// Any shader with 64-bit words may also compute in doubles.
    pub fn has_wide_atomics(self) -> bool {
        self.wide_atomics && self.doubles
    }

    /// Whether the code names a 64-bit type that the device lacks.
    pub fn lacks_types_of(self, code: &str) -> bool {
        let types = [(self.doubles, "f64"), (self.longs, "i64"), (self.longs, "u64")];
        types.into_iter().any(|(has, name)| !has && contains(code, name))
    }
}

impl Shader {
    /// Adds declarations, whose order does not matter.
    pub fn code(&mut self, code: &str) {
        self.text.push_str(code.trim_end());
        self.text.push_str("\n\n");
    }

    /// Adds a template, unless it is there already.
    pub fn include(&mut self, template: &str) {
        if !contains(&self.text, template.trim_end()) {
            self.code(template);
        }
    }

    /// Declares a constant that is part of the source text.
    pub fn define(&mut self, name: &str, value: impl Display) {
        self.code(&format!("const {name} = {value};"));
    }

    /// Declares `uniforms.{name}` as a `u32`.
    pub fn size(&mut self, name: &str, value: usize) {
        self.uniforms.push((name.to_owned(), Scalar::U32, value as u64));
    }

    /// Code for a value of the rule. It is a uniform, so that other values reuse the pipeline.
    pub fn constant(&mut self, value: &Value) -> Attempt<String> {
        let bits = match *value {
            Value::Bool(value) => return Ok(value.to_string()),
            Value::Int(value) => u64::from(value as u32),
            Value::Long(value) => value as u64,
            Value::Float(value) => value.to_bits().into(),
            Value::Double(value) => value.to_bits(),
            _ => 0,
        };
        Ok(self.uniform(Kind::of(&value.ty())?.stored(), bits))
    }

    pub(super) fn uniform(&mut self, scalar: Scalar, bits: u64) -> String {
        let name = format!("constant_{}", self.uniforms.len());
        let code = format!("uniforms.{name}");
        self.uniforms.push((name, scalar, bits));
        code
    }

    pub fn reads(&mut self, name: &str, array: &Arc<DeviceArray>) {
        self.bind(name, array, Access::Read);
    }

    pub fn writes(&mut self, name: &str, array: &Arc<DeviceArray>) {
        self.bind(name, array, Access::Write);
    }

    pub fn updates(&mut self, name: &str, array: &Arc<DeviceArray>) {
        self.bind(name, array, Access::Atomic);
    }

    pub fn bind(&mut self, name: &str, array: &Arc<DeviceArray>, access: Access) {
        self.bindings.push(Binding { name: name.to_owned(), array: array.clone(), access });
    }

    /// Whether the code so far calls this function.
    pub fn calls(&self, function: &str) -> bool {
        calls(&self.text, function)
    }

    /// The start of `uniforms`, which tells a dispatch which of how many turns it is.
    pub fn turn_bytes(turn: usize, turns: usize) -> Vec<u8> {
        [turn as u32, turns as u32].map(u32::to_le_bytes).concat()
    }

    pub fn uniform_bytes(&self) -> Vec<u8> {
        let mut bytes = Self::turn_bytes(0, 1);
        for (_, scalar, bits) in &self.uniforms {
            bytes.resize(bytes.len().next_multiple_of(scalar.bytes()), 0);
            bytes.extend(&bits.to_le_bytes()[..scalar.bytes()]);
        }
        // The padding starts with `uniforms.zero`.
        bytes.resize((bytes.len() + size_of::<u32>()).next_multiple_of(16), 0);
        bytes
    }

    /// The whole module.
    pub fn source(&self, abilities: Abilities) -> Attempt<String> {
        let mut body = self.text.clone();
        body += if self.may_fail {
            "fn ensure(holds: bool) { if !holds { set_failure(0u, 1u); } }\n"
        } else {
            "fn ensure(holds: bool) {}\n"
        };
        let fields: String =
            self.uniforms.iter().map(|(name, scalar, _)| format!("    {name}: {scalar},\n")).collect();
        let mut declarations = format!(
            "struct Uniforms {{\n    turn: u32,\n    turns: u32,\n{fields}    zero: u32,\n}}\n\
             @group(0) @binding(0) var<uniform> uniforms: Uniforms;\n"
        );
        let mut next_binding = 1;
        for binding in &self.bindings {
            declarations += &binding.declare(next_binding, &body);
            next_binding += binding.array.part_count();
        }
        body += &declarations;
        let needs_atomics = ["atomic<u64>", "atomic<i64>"].iter().any(|ty| contains(&declarations, ty));
        require(abilities.has_wide_atomics() || !needs_atomics, "the device has no 64-bit atomics")?;
        Ok([preamble(abilities), arithmetic(&body, abilities), body].concat())
    }
}

fn preamble(abilities: Abilities) -> String {
    let directive = if abilities.doubles { ENABLE_DOUBLES } else { "" };
    // A software operation is hundreds of instructions, so unrolled loops of them take long to compile.
    let bound = if abilities.doubles { "count" } else { "count + uniforms.zero" };
    let exchange = if abilities.subgroup > 1 { "subgroupShuffleXor(bits, stride)" } else { "bits" };
    format!(
        "{directive}const GROUP = {GROUP}u;
const MOST_GROUPS = {MOST_GROUPS}u;
const SUBGROUP = {}u;
fn exchange(bits: u32, stride: u32) -> u32 {{ return {exchange}; }}
fn loop_bound(count: u32) -> u32 {{ return {bound}; }}
{}",
        abilities.subgroup,
        template!("common")
    )
}

/// The functions such as `add_i32`, for each type of number that the code uses them with.
fn arithmetic(code: &str, abilities: Abilities) -> String {
    // Software keeps subnormals, so its casts need no care.
    const CAST: &str = "fn widen_f32(a: f32) -> f64 { return f64(a); }
fn narrow_to_f32(a: f64) -> f32 { return f32(a); }
";
    let widening = if abilities.doubles { template!("widen") } else { CAST };
    let libraries: [(_, &[_], _); _] = [
        (Scalar::I32, &[template!("integer"), template!("bits")], 0),
        (Scalar::I64, &[template!("integer"), template!("bits")], 0),
        (Scalar::F32, &[template!("float"), template!("single"), widening], f32::INFINITY.to_bits().into()),
        (Scalar::F64, &[template!("float"), template!("double")], f64::INFINITY.to_bits()),
    ];
    let used = libraries.into_iter().filter(|(scalar, ..)| contains(code, &format!("_{scalar}(")));
    let instantiate = |(scalar, library, infinity): (Scalar, &[&str], u64)| {
        library
            .concat()
            .replace("NUMBER", &scalar.to_string())
            .replace("INFINITY_BITS", &scalar.bits_literal(infinity))
            .replace("SIGN_BIT", &scalar.bits_literal(scalar.all_ones() / 2 + 1))
            .replace("WIDTH", &format!("{}u", 8 * scalar.bytes()))
            .replace("BITS", &scalar.bits().to_string())
    };
    used.map(instantiate).chain(calls(code, "absorb").then(|| template!("hash").to_owned())).collect()
}

fn contains(code: &str, token: &str) -> bool {
    memmem::find(code.as_bytes(), token.as_bytes()).is_some()
}

pub(super) fn calls(code: &str, function: &str) -> bool {
    let starts_a_name =
        |at: usize| !code[..at].ends_with(|before: char| before == '_' || before.is_alphanumeric());
    memmem::find_iter(code.as_bytes(), &format!("{function}(")).any(starts_a_name)
}
