//! Times, durations and decimals in queries.

use graphq::collections::{Fixed, List, lazy, record};
use graphq::jiff::civil::{Date, DateTime, date};
use graphq::jiff::{SignedDuration, Timestamp};

use crate::collections::support::{check, engine, failure};

record! {
    #[derive(Clone, Debug, PartialEq)]
    struct Payment { at: DateTime, amount: Fixed<2> }
}

fn fixed<const SCALE: u8>(text: &str) -> Fixed<SCALE> {
    Fixed(text.parse().unwrap())
}

fn payments() -> Vec<Payment> {
    let payment =
        |month, day, amount| Payment { at: date(2024, month, day).at(23, 30, 0, 0), amount: fixed(amount) };
    vec![payment(1, 31, "0.10"), payment(1, 2, "0.2"), payment(7, 1, "-7.25")]
}

#[test]
fn decimals_add_up_by_month() {
    let months = List::from(payments()).group_by(|payment| payment.at.truncate("month").date());
    let totals = months.map(|(month, payments)| (month, payments.map(|payment| payment.amount).sum()));
    check(totals, vec![(date(2024, 1, 1), fixed::<2>("0.30")), (date(2024, 7, 1), fixed("-7.25"))]);
    let amount = lazy::<Fixed<2>>(fixed("-7.25"));
    check(
        (amount.times::<3, 1>(fixed("0.5")), amount.round::<1>()),
        (fixed::<3>("-3.625"), fixed::<1>("-7.3")),
    );
    check(
        (&amount * 2 - fixed("0.5"), amount.abs().to_f64(), amount.to_text()),
        (fixed::<2>("-15"), 7.25, "-7.25".to_owned()),
    );
}

#[test]
fn times_have_arithmetic_parts_and_zones() {
    let (list, hour) = (List::from(payments()).map(|payment| payment.at), SignedDuration::from_hours(1));
    check(list.map(|at| (at + hour).month()), vec![2, 1, 7]);
    check(list.map(|at| at.since(date(2024, 1, 2).at(0, 0, 0, 0)).ratio(hour)).min(), Some(23.5));
    check(
        list.filter(|at| at.lt(date(2024, 1, 3).at(0, 0, 0, 0))).map(|at| at.date().add_days(58)),
        vec![date(2024, 2, 29)],
    );
    let moments = list.map(|at| at.in_zone("Europe/Paris"));
    check(moments.max(), Some("2024-07-01T21:30:00Z".parse::<Timestamp>().unwrap()));
    check(
        moments.map(|moment| moment.clock_in("Asia/Tokyo").format("%H:%M")),
        ["07:30", "07:30", "06:30"].map(String::from).to_vec(),
    );
    check(List::from(vec![1.5_f64, 2.0]).map(|n| n.hours()).sum(), SignedDuration::from_mins(210));
    check(list.map_with(|at| at.date().last_of_month()).first(), Some::<Date>(date(2024, 1, 31)));
    assert!(failure(list.map(|at| at.truncate("aeon"))).to_string().contains("cannot be truncated"));
}

#[test]
fn a_value_that_does_not_fit_is_an_error() {
    let too_fine = SignedDuration::from_nanos(1);
    assert!(failure(List::from(vec![(1, vec![too_fine])])).to_string().contains("microseconds"));
    assert!(
        failure(List::from(vec![1_i32]).map_with(move |_| too_fine)).to_string().contains("microseconds")
    );
    assert!(failure(lazy::<Fixed<1>>(fixed("0.25"))).to_string().contains("0.25 does not fit"));
}

#[test]
fn rules_and_queries_share_tables() {
    let mut engine = engine();
    engine.store("Payment", List::from(payments())).unwrap();
    engine
        .run("Late(timestamp at, decimal amount). Late(at, x) :- Payment(at, x), at > \"2024-06-30\".")
        .unwrap();
    let late = engine.table("Late").unwrap();
    assert_eq!(engine.collect(late.list::<Payment>().unwrap()).unwrap(), payments()[2..]);
    assert!(late.list::<(DateTime, Fixed<0>)>().is_err() && late.list::<(Timestamp, Fixed<2>)>().is_err());
}
