use std::sync::Arc;

use super::*;
use crate::plan::Function::*;
use crate::plan::{NamedFunction, Signature, UserFunction};
use crate::storage::{Codes, Dictionary, DictionaryColumn, Series, Type};

fn column<T>(items: impl IntoIterator<Item = T>) -> Column
where
    Series: FromIterator<T>,
{
    Series::from_iter(items).0
}

fn literal(value: impl Into<Value>) -> Expr {
    Expr::Constant(value.into())
}

fn call<const N: usize>(function: Function, arguments: [Expr; N], ty: Type) -> Expr {
    Expr::call(function, arguments.into(), ty, None)
}

/// `function` of the columns, where one of a single row is passed as a constant.
fn run(function: Function, columns: &[Column], ty: Type) -> Result<Column> {
    let argument = |(index, column): (usize, &Column)| match column.len() {
        1 => Expr::Constant(column.value(0)),
        _ => Expr::Variable(index, column.ty()),
    };
    let expr = Expr::call(function, columns.iter().enumerate().map(argument).collect(), ty, None);
    evaluate(&expr, columns, columns.iter().map(Column::len).max().unwrap())
}

fn spelled(result: Result<Column>) -> String {
    match result {
        Ok(column) => {
            (0..column.len()).map(|row| column.value(row).to_string()).collect::<Vec<_>>().join("|")
        }
        Err(error) => error.message().to_owned(),
    }
}

#[test]
fn integer_arithmetic_agrees_with_wider_integers() {
    type Exact = fn(i128, i128) -> Option<i128>;
    let floor: Exact = |a, b| (a * b.signum()).checked_div_euclid(b.abs());
    let functions: [(Function, Exact); 7] = [
        (Add, i128::checked_add),
        (Subtract, i128::checked_sub),
        (Multiply, i128::checked_mul),
        (Divide, i128::checked_div),
        (Remainder, i128::checked_rem),
        (FloorDivide, floor),
        (FloorRemainder, |a, b| Some((a * b.signum()).checked_rem_euclid(b.abs())? * b.signum())),
    ];
    for (ty, most) in [(Type::Int, i32::MAX.into()), (Type::Long, i64::MAX)] {
        let edges = [-most - 1, -most, -7, -1, 0, 1, 2, most / 2 + 1, most];
        // Long enough that the vector part of each loop runs.
        let many = |value, rows| cast::cast(&column(vec![value; rows]), &ty).unwrap();
        for ((function, exact), a, b) in
            functions.iter().flat_map(|f| pairs(&edges).map(move |(a, b)| (f, a, b)))
        {
            let expected = exact(a.into(), b.into()).and_then(|x| i64::try_from(x).ok());
            let expected = expected.filter(|x| (-most - 1..=most).contains(x));
            for (left, right) in [(1, 130), (130, 1), (130, 130)] {
                let result = run(function.clone(), &[many(a, left), many(b, right)], ty.clone());
                assert_eq!(result.ok().and_then(|c| c.value(100).as_i64()), expected, "{function:?} {a} {b}");
            }
        }
    }
}

fn pairs<T: Copy>(items: &[T]) -> impl Iterator<Item = (T, T)> {
    items.iter().flat_map(move |&a| items.iter().map(move |&b| (a, b)))
}

#[test]
fn a_failure_names_its_operands() {
    let sum = run(Add, &[column([1, i32::MAX]), column([1])], Type::Int);
    assert_eq!(spelled(sum), "overflow: 2147483647 + 1 does not fit the type int");
    assert_eq!(spelled(run(Divide, &[column([4]), column([2, 0])], Type::Int)), "division by zero in 4 / 0");
    assert!(run(Abs, &[column([i64::MIN])], Type::Long).is_err());
}

fn assert_compares_as_values(a: &Column, b: &Column) {
    type Holds = fn(&Value, &Value) -> bool;
    fn is_nan(value: &Value) -> bool {
        value.as_f64().is_some_and(f64::is_nan)
    }
    let tests: [(Function, Holds); 4] = [
        (Equal, Value::eq),
        (NotEqual, Value::ne),
        (Less, |a, b| a < b && !is_nan(b)),
        (LessOrEqual, |a, b| a <= b && !is_nan(b)),
    ];
    let operands = || (0..a.len().max(b.len())).map(|row| (value_at(a, row), value_at(b, row)));
    let columns = [a.clone(), b.clone()];
    for (function, holds) in tests {
        let expected = column(operands().map(|(a, b)| holds(&a, &b)));
        assert_eq!(spelled(run(function, &columns, Type::Bool)), spelled(Ok(expected)));
    }
    let (least, greatest) = (run(Least, &columns, a.ty()).unwrap(), run(Greatest, &columns, a.ty()).unwrap());
    for (row, (a, b)) in operands().enumerate() {
        let expected = if is_nan(&a) || is_nan(&b) { Value::min } else { Value::max }(a.clone(), b.clone());
        assert_eq!((least.value(row), greatest.value(row)), (a.min(b), expected));
    }
}

#[test]
fn nan_equals_itself_and_loses_to_every_number() {
    let edges = [f64::NEG_INFINITY, -1.5, -0.0, 0.0, 2.0, f64::INFINITY, f64::NAN];
    assert_compares_as_values(&column(pairs(&edges).map(|p| p.0)), &column(pairs(&edges).map(|p| p.1)));
}

fn coded(ids: [Column; 2]) -> Vec<Column> {
    let ty = ids[0].ty();
    let (dictionary, codes) = Dictionary::encode(&ids).unwrap();
    let encode = |codes| DictionaryColumn {
        codes: Codes::Listed(codes),
        dictionary: dictionary.clone(),
        ty: ty.clone(),
    };
    codes.into_iter().map(encode).map(Column::Dictionary).collect()
}

#[test]
fn vertices_compare_by_id() {
    let numbers = coded([column([30, 10, 20, 10]), column([10, 10, 30, 20])]);
    let names = coded([column(["c", "a", "é"]), column(["a", "a", "c"])]);
    let constants =
        [[5, 10, 15, 30, 31].map(|id| column([id])), ["", "a", "b", "é", "ü"].map(|id| column([id]))];
    for (vertices, constants) in [numbers, names].iter().zip(constants) {
        assert_compares_as_values(&vertices[0], &vertices[1]);
        assert!(matches!(run(Least, vertices, vertices[0].ty()), Ok(Column::Dictionary(_))));
        for constant in constants {
            assert_compares_as_values(&vertices[0], &constant);
            assert_compares_as_values(&constant, &vertices[0]);
        }
    }
}

#[test]
fn casts_refuse_what_does_not_fit() {
    assert_eq!(spelled(run(Cast, &[column([-2.9, 2147483647.5])], Type::Int)), "-2|2147483647");
    for (value, ty) in
        [(f64::NAN, Type::Int), (2f64.powi(31), Type::Int), (2f64.powi(63), Type::Long), (1e39, Type::Float)]
    {
        assert!(run(Cast, &[column([value])], ty).is_err(), "{value}");
    }
    assert_eq!(
        spelled(run(CastExactly, &[column([2.0, 2.5])], Type::Int)),
        "the type int cannot hold 2.5 exactly"
    );
    assert!(run(CastExactly, &[column([i64::MAX])], Type::Double).is_err());

    let vertices = coded([column([1i64, 2]), column([3i64, 1 << 40])]);
    assert_eq!(spelled(run(Cast, &vertices[..1], Type::Int)), "1|2");
    assert!(run(Cast, &vertices[1..], Type::Int).is_err());
}

#[test]
fn a_guard_protects_what_follows_it() {
    let x = || Expr::Variable(1, Type::Int);
    let variables = [Column::empty(&Type::Bool), column([4, 0, 12, 0])];
    let quotient = call(Divide, [literal(12), x()], Type::Int);
    let nonzero = call(NotEqual, [x(), literal(0)], Type::Bool);
    let guarded = call(If, [nonzero.clone(), quotient.clone(), literal(-1)], Type::Int);
    assert_eq!(spelled(evaluate(&guarded, &variables, 4)), "3|-1|1|-1");
    let both = call(And, [nonzero, call(Less, [quotient, literal(2)], Type::Bool)], Type::Bool);
    assert_eq!(matching(&both, &variables, 4).unwrap(), [2]);
    assert!(evaluate(&call(Divide, [literal(1), literal(0)], Type::Int), &[], 0).is_ok());
}

#[test]
fn strings_split_join_and_parse() {
    let (texts, comma, list) = (column(["a,b,", "a,b,c,d", ""]), column([","]), Type::String.list());
    let pieces = run(Split, &[texts.clone(), comma.clone()], list.clone());
    assert_eq!(spelled(pieces), r#"["a", "b"]|["a", "b", "c", "d"]|[]"#);
    let pieces = run(Split, &[texts.clone(), comma, column([2])], list);
    assert_eq!(spelled(pieces), r#"["a", "b,"]|["a", "b,c,d"]|["", ""]"#);
    assert_eq!(spelled(run(Concatenate, &[column(["<"]), texts], Type::String)), "<a,b,|<a,b,c,d|<");
    assert_eq!(spelled(run(Parse, &[column([" 7", "x"])], Type::Int)), "\"x\" is not a number of type int");
}

#[test]
fn lists_combine_item_by_item() {
    let list = Type::Int.list();
    let lists = run(List, &[column([0, 1, 2]), column([10])], list.clone()).unwrap().slice(1..3);
    assert_eq!(spelled(run(Add, &[lists.clone(), lists.slice(1..2)], list.clone())), "[3, 20]|[4, 20]");
    assert_eq!(spelled(run(Multiply, &[lists.clone(), column([2, 3])], list.clone())), "[2, 20]|[6, 30]");
    assert_eq!(spelled(run(Item, &[lists.clone(), column([1, 0])], Type::Int)), "10|2");
    assert!(run(Item, &[lists.clone(), column([2])], Type::Int).is_err());
    let ranges = run(Range, &[column([1]), column([4, 0])], list.clone());
    assert_eq!(spelled(ranges.clone()), "[1, 2, 3]|[]");
    assert!(run(Add, &[lists, ranges.unwrap()], list.clone()).is_err());
    assert!(run(Repeat, &[column([i32::MAX]), column([1])], list).is_err());
}

/// Each word of a string, with its length.
struct Words;

impl UserFunction for Words {
    fn signature(&self) -> Signature {
        Signature { arguments: None, results: vec![Type::String, Type::Int], generator: true }
    }

    fn call(&self, arguments: &[Series], _: usize) -> Result<Vec<Series>> {
        let words: Vec<Vec<&str>> =
            arguments[0].as_strings()?.map(|text| text.split(' ').collect()).collect();
        let counts: Vec<usize> = words.iter().map(Vec::len).collect();
        let lengths = words.iter().flatten().map(|word| word.len() as i32).collect();
        Ok(vec![Series::from_lists(&counts, words.concat().into())?, Series::from_lists(&counts, lengths)?])
    }
}

#[test]
fn a_generated_tuple_unpacks() {
    let words = NamedFunction::new("words", Arc::new(Words));
    let generated = run(User(words.clone()), &[column(["to be", "quick"])], words.result_type());
    let Ok(Column::List(_, tuples)) = generated else { panic!("{generated:?}") };
    let tuples = [Column::clone(&tuples)];
    assert_eq!(spelled(run(Field(0), &tuples, Type::String)), "to|be|quick");
    assert_eq!(spelled(run(Field(1), &tuples, Type::Int)), "2|2|5");
}
