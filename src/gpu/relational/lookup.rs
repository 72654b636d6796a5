//! Prints a look-up: the span of an index that has some keys, and the columns of its entries.

use super::compare::{Direction, print_search};
use super::table::Table;
use crate::attempt::{Attempt, require};
use crate::gpu::Context;
use crate::gpu::wgsl::{Kind, Operand, Scalar, Shader, presence_test};
use crate::kernel::Vertices;
use crate::kernel::relational::{Probe, RowIndex};
use crate::plan::Op;
use crate::storage::{Dictionary, Side, Type};

#[derive(Clone, Copy)]
pub(super) struct Lookup<'a> {
    index: Index<'a>,
    /// The variable of each key.
    pub variables: &'a [usize],
}

#[derive(Clone, Copy)]
enum Index<'a> {
    Adjacency(&'a Side),
    Vertices(&'a Vertices),
    Sorted(&'a Table),
}

impl<'a> Lookup<'a> {
    pub fn of(context: &Context, probe: &'a Probe) -> Attempt<Self> {
        let index = match &probe.index {
            RowIndex::Adjacency(side) => Index::Adjacency(side),
            RowIndex::Vertices(table) => Index::Vertices(table),
            RowIndex::Sorted(rows) => Index::Sorted(context.table(rows)?),
        };
        Ok(Self { index, variables: &probe.variables })
    }

    pub fn key_kind(self, key: usize) -> Kind {
        if let Index::Sorted(table) = self.index { table.layout.fields[key].kind } else { Kind::Vertex }
    }

    /// Adds `{name}(keys...)`, which gives the start and the end of the entries. A vertex may be `MISSING`.
    pub fn declare(self, context: &Context, shader: &mut Shader, name: &str) -> Attempt<()> {
        let by_vertex = |span: String| {
            format!("if key0 >= uniforms.vertices {{ return vec2(0u); }}\n    var span = {span};")
        };
        let from =
            |starts: &str| by_vertex(format!("vec2({name}_{starts}(key0), {name}_{starts}(key0 + 1u))"));
        // The first span, and how many keys it has used.
        let (mut body, used) = match self.index {
            Index::Adjacency(_) => (from("offsets"), 1),
            Index::Sorted(Table { starts: Some(_), .. }) => (from("starts"), 1),
            Index::Sorted(_) => (format!("var span = vec2(0u, uniforms.{name}_len);"), 0),
            Index::Vertices(table) => {
                let present = presence_test(name, table, "key0").unwrap_or_else(|| "true".to_owned());
                (by_vertex(format!("vec2(0u, u32({present}))")), 1)
            }
        };
        for key in used..self.variables.len() {
            let (kind, search) = (self.key_kind(key), format!("{name}_search{key}"));
            let own = match self.index {
                Index::Sorted(table) => table.layout.read(&format!("{name}_rows"), key, "at"),
                _ => format!("{name}_neighbors(at)"),
            };
            print_search(
                shader,
                &search,
                kind.stored().bits(),
                [&Direction::Grouped.key(&own, kind), "wanted"],
            );
            body += &format!(
                "\n    span = {search}(span, {});",
                Direction::Grouped.key(&format!("key{key}"), kind)
            );
        }
        let keys =
            Vec::from_iter((0..self.variables.len()).map(|key| format!("key{key}: {}", self.key_kind(key))));
        shader.code(&format!(
            "fn {name}({}) -> vec2<u32> {{\n    {body}\n    return span;\n}}",
            keys.join(", ")
        ));
        self.bind(context, shader, name)
    }

    /// A column of the entry `entry`, for a variable of type `ty`.
    pub fn column(self, name: &str, column: usize, ty: &Type) -> Attempt<Operand> {
        Ok(match (self.index, column, ty) {
            (Index::Sorted(table), ..) => table.layout.operand(&format!("{name}_rows"), column, "entry"),
            (_, Op::WEIGHT_COLUMN, Type::Double) => {
                Operand::Code("double_weight(entry)".into(), Kind::Double)
            }
            (_, Op::WEIGHT_COLUMN, _) => {
                let kind = Kind::of(ty)?;
                Operand::Code(format!("{kind}(weight(entry))"), kind)
            }
            _ => Operand::Code(format!("{name}_neighbors(entry)"), Kind::Vertex),
        })
    }

    /// Gives the shader what [`column`](Self::column) reads. A shader may read the entries of only one look-up.
    pub fn bind_entries(self, context: &Context, shader: &mut Shader, name: &str) -> Attempt<()> {
        if let Index::Adjacency(side) = self.index {
            context.bind_weights(shader, side)?;
        }
        self.bind(context, shader, name)
    }

    /// Bindings are scarce, so it gives only the arrays that are called for.
    fn bind(self, context: &Context, shader: &mut Shader, name: &str) -> Attempt<()> {
        let prefix = format!("{name}_");
        match self.index {
            Index::Vertices(table) => context.bind_table(shader, name, table)?,
            Index::Adjacency(side) => {
                if shader.calls(&format!("{prefix}offsets")) {
                    context.bind_offsets(shader, &prefix, side.csr.get()?)?;
                }
                if shader.calls(&format!("{prefix}neighbors")) {
                    context.bind_neighbors(shader, &prefix, side.csr.get()?)?;
                }
            }
            Index::Sorted(table) => {
                shader.size(&format!("{prefix}len"), table.len);
                for (part, array) in [("rows", Some(&table.words)), ("starts", table.starts.as_ref())] {
                    let part = format!("{prefix}{part}");
                    if let Some(array) = array.filter(|_| shader.calls(&part)) {
                        shader.reads(&part, array);
                    }
                }
            }
        }
        Ok(())
    }
}

/// Adds `vertex_of(id)` if the shader calls it: the vertex that has a number as its id, or `MISSING`.
pub(super) fn declare_vertex_of(shader: &mut Shader, ids: &Dictionary) -> Attempt<()> {
    if shader.calls("vertex_of") {
        require(ids.ty().is_integer(), "the rule mixes ids with other values")?;
        print_search(shader, "ranks_of", Scalar::I64, ["ids(ascending(at))", "wanted"]);
        shader.code(&format!(
            "fn vertex_of(id: i64) -> u32 {{
    let span = ranks_of(vec2(0u, uniforms.vertices), id);
    if span.x == span.y {{ return {}u; }}
    return ascending(span.x);
}}",
            Dictionary::MISSING
        ));
    }
    Ok(())
}
