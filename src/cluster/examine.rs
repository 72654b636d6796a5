//! Every way in which bytes from another machine are read, as one function for a fuzzer to call.

use std::cell::RefCell;
use std::sync::Arc;

use super::delivery::{Holding, send_rows, send_weights};
use super::ranges::Ranges;
use super::wire::{Hello, PackedPlan, PackedRows, PackedTable, Reply, Request, decode, encode, malformed};
use crate::error::Result;
use crate::plan::{Expr, Op, Plan};
use crate::storage::graph::Ids;
use crate::storage::{Batch, Column, Dictionary, Graph, Type, Value};

const VERTICES: u32 = 5;

/// Reads `bytes` as the kind of message that their first names. Any error will do, but no panic.
pub fn examine_message(bytes: &[u8]) -> Result<()> {
    let (kind, message) = bytes.split_first().ok_or_else(malformed)?;
    match kind % 5 {
        0 => decode::<Hello>(message).map(drop),
        1 => decode::<Reply>(message).map(drop),
        2 => request(decode(message)?),
        3 => decode(message).and_then(|(schema, parts): (Vec<Type>, _)| table(parts, &schema)),
        _ => graph(decode(message)?),
    }
}

fn request(request: Request) -> Result<()> {
    let Request::Query { plan, mut tables, .. } = request else { return Ok(()) };
    let scans =
        Plan::post_order(&plan.unpack()?.0).into_iter().filter(|plan| matches!(plan.op, Op::Scan { .. }));
    scans.zip(tables.drain(..)).try_for_each(|(scan, (_, part))| table(vec![part], &scan.schema))
}

fn table(parts: Vec<PackedTable>, schema: &[Type]) -> Result<()> {
    let ids = Dictionary::from_order(Ids::From(0), (0..VERTICES).collect()).ok_or_else(malformed)?;
    let ranges = Ranges::new(Arc::new(ids), vec![0; VERTICES as usize].into(), 1, Some(0))?;
    let rows = PackedTable::join(parts, schema, Some(&ranges))?.batch()?;
    rows.columns.iter().for_each(|column| (0..column.len()).for_each(|row| drop(column.value(row))));
    Ok(())
}

fn graph(messages: Vec<Vec<u8>>) -> Result<()> {
    let messages = RefCell::new(messages.into_iter());
    let receive = &|| messages.borrow_mut().next().ok_or_else(malformed);
    let mut graph = Holding::receive(None, 0, 1, receive)?;
    graph.receive_weights(None, receive)?;
    graph.edges(3).map(drop)
}

/// A message of each intricate kind, to start from.
pub fn sound_messages() -> Result<Vec<Vec<u8>>> {
    let list = Value::List(Type::String, vec!["é".into(), "b".into()].into());
    let rows = Batch::new(vec![Column::repeat(&list, 2), Column::Long(vec![3, 4].into())]);
    let part = || PackedTable::Rows(PackedRows::of(&rows, None));
    let scan = Plan::new(Op::Scan { name: "T".into(), key: None }, Vec::new(), rows.types());
    let roots = [scan.map(vec![Expr::Constant(list.clone())])];
    let plan = PackedPlan::of(&roots, &Plan::post_order(&roots))?;
    let query = Request::Query {
        plan,
        tables: vec![("T".into(), part())],
        parameters: Vec::new(),
        declared: Vec::new(),
    };

    let (ids, codes) =
        Dictionary::encode(&[vec![1, 5, 5], vec![5, 7, 9]].map(|ends| Column::Long(ends.into())))?;
    let graph = Graph::from_codes(ids, &codes[0], &codes[1], Some(&Column::Int(vec![2, 3, 4].into())))?;
    let (ranges, mut pieces) = (Ranges::deal(&graph, 1)?, Vec::new());
    for send in [send_rows, send_weights] {
        send(&graph, &ranges, 0, &mut |bytes| Ok(bytes.to_vec()).map(|piece| pieces.push(piece)))?;
    }
    let messages = [encode(&query), encode(&(rows.types(), vec![part()])), encode(&pieces)];
    (2..).zip(messages).map(|(kind, message)| Ok([vec![kind], message?].concat())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_message_is_read_or_refused() {
        for message in sound_messages().unwrap() {
            examine_message(&message).unwrap();
            for at in 0..message.len() {
                assert!(examine_message(&message[..at]).is_err());
                for flipped in [1, 2, 0x10, 0x80, 0xff] {
                    let mut damaged = message.clone();
                    damaged[at] ^= flipped;
                    assert!(examine_message(&damaged).err().is_none_or(|error| !error.message().is_empty()));
                }
            }
        }
    }

    #[test]
    fn a_table_whose_form_does_not_suit_its_first_column_is_refused() {
        let nothing = |ty| PackedRows::of(&Batch::empty(&[ty]), None);
        let passes = PackedTable::Passes(Vec::new(), Default::default());
        let arrays =
            PackedTable::Arrays { present: vec![1].into(), columns: Vec::new(), others: nothing(Type::Bool) };
        for part in [passes, arrays] {
            assert_eq!(table(vec![part], &[Type::Bool]).unwrap_err().message(), malformed().message());
        }
    }

    #[test]
    fn endless_nesting_is_refused() {
        let list = encode(&Type::Int.list()).unwrap()[0];
        assert!(examine_message(&[vec![3, 1], vec![list; 1 << 20]].concat()).is_err());
    }
}
