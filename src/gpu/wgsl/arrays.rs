//! Declares arrays behind functions that hide how many bindings each one spans.

use std::sync::Arc;

use super::shader::calls;
use crate::gpu::device::DeviceArray;

const LOAD_HALVES: &str = "return (u64(atomicLoad(&PLACE.high)) << 32u) | u64(atomicLoad(&PLACE.low));";
const STORE_HALVES: &str =
    "atomicStore(&PLACE.high, u32(item >> 32u)); atomicStore(&PLACE.low, u32(item)); return;";
const LOWER_A_HALF: &str = "let high = u32(item >> 32u); \
    if is_first_pass() { atomicMin(&PLACE.high, high); } \
    else if high == atomicLoad(&PLACE.high) { atomicMin(&PLACE.low, u32(item)); } return;";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::gpu) enum Access {
    Read,
    Write,
    Atomic,
    /// 64-bit words, with the minimum of `halves.wgsl`.
    Halves,
}

#[derive(Clone)]
pub(in crate::gpu) struct Binding {
    pub name: String,
    pub array: Arc<DeviceArray>,
    pub access: Access,
}

impl Binding {
    /// The variables, numbered from `first_binding`, and those functions that `code` calls.
    pub(super) fn declare(&self, first_binding: usize, code: &str) -> String {
        let (name, scalar) = (&self.name, self.array.scalar);
        let (mode, item) = match self.access {
            Access::Read => ("read", scalar.to_string()),
            Access::Write => ("read_write", scalar.to_string()),
            Access::Atomic => ("read_write", format!("atomic<{scalar}>")),
            Access::Halves => ("read_write", "AtomicHalves".to_owned()),
        };
        let mut text = String::new();
        for part in 0..self.array.part_count() {
            let binding = first_binding + part;
            text += &format!(
                "@group(0) @binding({binding}) var<storage, {mode}> {name}_part_{part}: array<{item}>;\n"
            );
        }
        let mut define = |function: String, signature: &str, statement: &str| {
            if calls(code, &function) {
                let signature = signature.replace("ITEM", &scalar.to_string());
                text += &format!("fn {function}{signature} {{ {} }}\n", self.in_its_part(statement));
            }
        };
        let (get, set) = ("(at: u32) -> ITEM", "(at: u32, item: ITEM)");
        if self.access == Access::Halves {
            define(name.clone(), get, LOAD_HALVES);
            define(format!("set_{name}"), set, STORE_HALVES);
            define(format!("{name}_min"), set, LOWER_A_HALF);
            return text;
        }
        if self.access != Access::Atomic {
            define(name.clone(), get, "return PLACE;");
            define(format!("set_{name}"), set, "PLACE = item; return;");
            return text;
        }
        define(name.clone(), get, "return atomicLoad(&PLACE);");
        define(format!("set_{name}"), set, "atomicStore(&PLACE, item); return;");
        for (suffix, operation) in [("min", "atomicMin"), ("or", "atomicOr"), ("add", "atomicAdd")] {
            let statement = format!("return {operation}(&PLACE, item);");
            define(format!("{name}_{suffix}"), "(at: u32, item: ITEM) -> ITEM", &statement);
        }
        define(
            format!("{name}_replace"),
            "(at: u32, expected: ITEM, item: ITEM) -> Replacement",
            "let was = atomicCompareExchangeWeak(&PLACE, expected, item); return Replacement(was.old_value, was.exchanged);",
        );
        text
    }

    /// Runs `statement`, which returns, with `PLACE` standing for item `at`.
    fn in_its_part(&self, statement: &str) -> String {
        let (last, part_len) = (self.array.part_count() as u64 - 1, self.array.part_len());
        let on = |part: u64| {
            let place = format!("{}_part_{part}[at - {}u]", self.name, part * part_len);
            format!("{{ {} }}", statement.replace("PLACE", &place))
        };
        (0..last)
            .map(|part| format!("if at < {}u {} ", (part + 1) * part_len, on(part)))
            .chain([on(last)])
            .collect()
    }
}
