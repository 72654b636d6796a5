//! From a declaration to a table.

use crate::error::Result;
use crate::message::message;
use crate::plan::Sketch;
use crate::rules::aggregate::Aggregate;
use crate::rules::kind::Kind;
use crate::rules::syntax::ast::{self, ColumnType, Declaration};
use crate::rules::table::{Column, Table};
use crate::storage::Type;
use crate::syntax::{refuse, suggestion};

/// The names of the column types that only rules have.
const OWN_TYPES: [&str; 6] = ["vertex", "Avg", "ArgMin", "Count", "ApproxSet", "ApproxCount"];

/// `id` is the type of the graph's ids, and `bound` gives the value of one end of a range.
pub(super) fn declare(
    declaration: &Declaration,
    id: Option<&Type>,
    mut bound: impl FnMut(&ast::Expr) -> Result<i64>,
) -> Result<Table> {
    let mut table = Table {
        multiset: declaration.multiset,
        sort_by: declaration.sort_by,
        spelling: declaration.spelling.clone(),
        ..Table::new(declaration.name.text.clone(), Vec::new(), declaration.name.span.clone())
    };
    for column in &declaration.columns {
        let kind = kind(&column.ty, id)?;
        if let Some((message, help)) = fault(&table, column, &kind) {
            return Err(refuse(&column.name.span, message, help));
        }
        if column.is_pass {
            table.pass = Some(table.columns.len());
        }
        let range = match &column.range {
            Some([low, high]) => Some(bound(low)?..=bound(high)?),
            None => None,
        };
        let is_bare = column.ty.explicit.is_none()
            && matches!(column.ty.name.text.trim_end_matches("[]"), "decimal" | "timestamp");
        table.columns.push(Column { name: column.name.text.clone(), kind, range, is_bare });
    }
    table.aggregates.extend(Aggregate::implied(&table).map(|implied| (None, implied)));
    Ok(table)
}

/// Why a column cannot come next, and what to do.
fn fault(table: &Table, column: &ast::Column, kind: &Kind) -> Option<(&'static str, &'static str)> {
    Some(if column.is_pass && table.pass.is_some() {
        ("a table can have only one `iter` column", "remove one `:iter`")
    } else if column.is_pass && (*kind != Kind::Plain(Type::Int) || column.range.is_some()) {
        ("an `iter` column must be an int, without a range", "declare it like `int pass:iter`")
    } else if column.range.is_some() && column.ty.is_optional {
        ("an optional column cannot have a range", "remove the range, or the `?`")
    } else if column.range.is_some() && !kind.simple().is_some_and(Type::is_integer) {
        ("only a column of integers can have a range", "remove the range")
    } else if column.ty.is_optional && kind.simple().is_none() {
        ("an accumulator cannot be optional", "remove the `?`: its aggregate skips nulls")
    } else {
        return None;
    })
}

fn kind(ty: &ColumnType, id: Option<&Type>) -> Result<Kind> {
    let kind = kind_of_values(ty, id)?;
    Ok(if ty.is_optional { kind.optional() } else { kind })
}

fn kind_of_values(ColumnType { name, explicit, .. }: &ColumnType, id: Option<&Type>) -> Result<Kind> {
    let (item, is_array) = name.text.strip_suffix("[]").map_or((&*name.text, false), |item| (item, true));
    let shaped = |ty: Type| if is_array { ty.list() } else { ty };
    let plain = || Type::SCALARS.iter().filter(|ty| **ty != Type::Bytes);
    Ok(match (item, is_array) {
        _ if let Some(ty) = explicit.as_ref().filter(|_| !item.ends_with("[]")) => {
            Kind::Plain(shaped(ty.clone()))
        }
        _ if let Some(ty) = plain().find(|ty| ty.to_string() == item) => Kind::Plain(shaped(ty.clone())),
        ("Utf8", _) => Kind::Plain(shaped(Type::String)),
        ("Avg", _) => Kind::Avg(shaped(Type::Double)),
        ("ArgMin", false) => Kind::ArgMin { score: Type::Double, id: Box::new(Kind::Plain(Type::Int)) },
        ("Count", false) => Kind::Count(Type::Long),
        ("ApproxSet", false) => Kind::Sketch(Sketch::Members, Type::Long),
        ("ApproxCount", false) => Kind::Sketch(Sketch::Count, Type::Long),
        ("vertex", _) => {
            let id = id.cloned().ok_or_else(|| {
                let help = message!("`vertex` is the type of a graph's ids: name a graph, as in {}", Graph);
                refuse(&name.span, "this program needs a graph", help)
            })?;
            if is_array { Kind::Plain(id.list()) } else { Kind::Vertex(id) }
        }
        _ => {
            let plain = Vec::from_iter(plain().map(Type::to_string));
            let help = match is_array {
                true => "an array holds numbers, strings, vertices or Avg".into(),
                false => suggestion(item, plain.iter().map(|name| &**name).chain(OWN_TYPES), "the types are"),
            };
            return Err(refuse(&name.span, format!("`{}` is not a column type", name.text), help));
        }
    })
}
