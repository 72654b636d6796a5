//! Every way in which bytes from another machine are read, as one function for a fuzzer to call.

use std::cell::RefCell;

use super::assignment::Assignment;
use super::delivery::{send_rows, send_weights};
use super::local_graph::LocalGraph;
use super::wire::{
    Digest, Hello, PackedPlan, PackedRows, PackedTable, Reply, Request, UnpackedPlan, decode, encode,
    malformed,
};
use crate::error::Result;
use crate::plan::{Expr, Op, Plan};
use crate::storage::{Batch, Column, Dictionary, Graph, Type, Value};

/// Reads `bytes` as the kind of message that their first names. Any error will do, but no panic.
pub fn examine_message(bytes: &[u8]) -> Result<()> {
    let (kind, message) = bytes.split_first().ok_or_else(malformed)?;
    match kind % 5 {
        0 => decode::<Hello>(message).map(drop),
        1 => decode::<Reply>(message).map(drop),
        2 => request(decode(message)?),
        3 => decode(message).and_then(|(schema, parts): (Vec<Type>, _)| table(parts, &schema)),
        _ => received_graph(None, decode(message)?)?.edges(3).map(drop),
    }
}

fn request(request: Request) -> Result<()> {
    let Request::Query { plan, .. } = request else { return Ok(()) };
    plan.unpack().map(|UnpackedPlan { roots, .. }| drop(Plan::post_order(&roots)))
}

fn table(parts: Vec<PackedTable>, schema: &[Type]) -> Result<()> {
    let rows = PackedTable::gather(parts, schema, Some(&Assignment::new(&small_graph()?, 1)?))?.batch()?;
    rows.columns.iter().for_each(|column| (0..column.len()).for_each(|row| drop(column.value(row))));
    Ok(())
}

pub(super) fn received_graph(digest: Option<Digest>, messages: Vec<Vec<u8>>) -> Result<LocalGraph> {
    let messages = RefCell::new(messages.into_iter());
    let receive = &|| messages.borrow_mut().next().ok_or_else(malformed);
    let mut graph = LocalGraph::receive(digest, 0, 1, receive)?;
    graph.receive_weights(None, receive)?;
    Ok(graph)
}

fn small_graph() -> Result<Graph> {
    let (ids, codes) =
        Dictionary::encode(&[vec![1, 5, 5], vec![5, 7, 9]].map(|ends| Column::Long(ends.into())))?;
    Graph::from_codes(ids, &codes[0], &codes[1], Some(&Column::Int(vec![2, 3, 4].into())))
}

/// The messages that bring a small graph to a lone worker.
pub(super) fn sent_graph() -> Result<Vec<Vec<u8>>> {
    let graph = small_graph()?;
    let (assignment, mut pieces) = (Assignment::new(&graph, 1)?, Vec::new());
    for send in [send_rows, send_weights] {
        send(&graph, &assignment, 0, &mut |bytes| Ok(bytes.to_vec()).map(|piece| pieces.push(piece)))?;
    }
    Ok(pieces)
}

/// A message of each intricate kind, to start from.
pub fn sound_messages() -> Result<Vec<Vec<u8>>> {
    let list = Value::List(Type::String, vec!["é".into(), "b".into()].into());
    let rows = Batch::new(vec![Column::repeat(&list, 2), Column::Long(vec![3, 4].into())]);
    let part = || PackedTable::Rows(PackedRows::of(&rows));
    let scan = Plan::new(Op::Scan { name: "T".into(), key: None }, Vec::new(), rows.types());
    let roots = [scan.map(vec![Expr::Constant(list.clone())])];
    let plan = PackedPlan::of(&roots, &Plan::post_order(&roots))?;
    let query = Request::Query { plan, parameters: Vec::new(), declared: Vec::new(), outputs: Vec::new() };

    let messages = [encode(&query), encode(&(rows.types(), vec![part()])), encode(&sent_graph()?)];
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
        let nothing = |ty| PackedRows::of(&Batch::empty(&[ty]));
        let passes = PackedTable::Passes(Vec::new(), Default::default());
        let arrays =
            PackedTable::Vertices { present: None, columns: Vec::new(), others: nothing(Type::Bool) };
        for part in [passes, arrays] {
            assert_eq!(table(vec![part], &[Type::Bool]).unwrap_err().message(), malformed().message());
        }
    }

    #[test]
    fn a_short_message_cannot_claim_many_rows() {
        let (passes, rows, no_columns, none_discarded) = (2u8, 0u8, 0u8, 0u8);
        let pass = (0i32, rows, u32::MAX - 1, no_columns);
        let message = encode(&(3u8, vec![Type::Int], vec![(passes, vec![pass], none_discarded)])).unwrap();
        assert_eq!(examine_message(&message).unwrap_err().message(), malformed().message());
        let bare = PackedRows::of(&Batch { rows: 3, columns: Vec::new() });
        assert_eq!(bare.unpack(&[]).unwrap().rows, 3);
    }

    #[test]
    fn endless_nesting_is_refused() {
        let list = encode(&Type::Int.list()).unwrap()[0];
        assert!(examine_message(&[vec![3, 1], vec![list; 1 << 20]].concat()).is_err());
    }
}
