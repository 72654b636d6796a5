"""Four questions about a table of payments, asked of the raw file or data frame.

Usage: payments.py PAYMENTS.parquet|PAYMENTS.csv

If the file is missing, it is first filled with 100,000 made-up payments.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

import graphq

# Each question declares the columns that it reads. In a `multiset`, a repeated payment counts again.
QUESTIONS = {
    # What each account paid in each month.
    "totals": """
        Payment(long payer, timestamp at, decimal amount) multiset.
        Total(long payer, date month, long payments, decimal amount, decimal largest).

        Total(payer, month, $inc(1), $sum(amount), $max(amount)) :-
            Payment(payer, at, amount), month = $truncate((date) at, "month").
    """,
    # Groups of three or more accounts that shared devices link, each named by its least account.
    # A payment with no device links nothing, as a null never joins.
    "rings": """
        Payment(long payer, String? device) multiset.
        Used(long account, String device).
        Link(long account, long other).
        Member(long account, long ring).
        Size(long ring, long accounts).
        Ring(long ring, long accounts).

        Used(account, device) :- Payment(account, device).
        Link(a, b) :- Used(a, device), Used(b, device), a != b.
        Member(a, $min(ring)) :- Link(a, _), ring = a;
                              :- Member(b, ring), Link(b, a).
        Size(ring, $inc(1)) :- Member(_, ring).
        Ring(ring, accounts) :- Size(ring, accounts), accounts >= 3.
    """,
    # Money that returns through two other accounts within a week, and has lost at most half.
    "cycles": """
        Payment(long payer, long payee, timestamp at, decimal amount) multiset.
        Cycle(long a, long b, long c, timestamp start, duration took, decimal lost).

        Cycle(a, b, c, t1, t3 - t1, sent - back) :-
            Payment(a, b, t1, sent), Payment(b, c, t2, _), Payment(c, a, t3, back),
            t1 < t2, t2 <= t1 + $days(7), t2 < t3, t3 <= t1 + $days(7), back <= sent, back >= 0.5 * sent.
    """,
    # Where a flagged payment may have gone: by up to three payments in turn, all within a week of it.
    "reach": """
        Payment(long payer, long payee, timestamp at, bool flagged) multiset.
        Trail(long origin, timestamp start, long account, int hops, timestamp at).
        Reach(long origin, long account, int hops).

        Trail(origin, start, account, hops, $min(at)) :-
               Payment(origin, account, start, true), hops = 1, at = start;
            :- Trail(origin, start, payer, before, since), before < 3, hops = before + 1,
               Payment(payer, account, at, _), since < at, at <= start + $days(7).
        Reach(origin, account, $min(hops)) :- Trail(origin, _, account, hops, _).
    """,
}


def generate(count: int, seed: int = 0) -> pa.Table:
    """Made-up payments over 60 days, in order of time, with 20 for each account on average."""
    random, accounts = np.random.default_rng(seed), max(count // 20, 16)

    def chance(share: float) -> Any:
        return random.random(count) < share

    # A third go to a nearby account, which makes cycles. Of the rest, popular accounts get the most.
    payer = random.integers(accounts, size=count)
    nearby = payer + random.choice([-3, -2, -1, 1, 2, 3], count)
    payee = np.where(chance(1 / 3), nearby, accounts * random.random(count) ** 3).astype(int) % accounts
    payee = np.where(payee == payer, (payee + 1) % accounts, payee)
    # An account has two devices of its own, and now and then borrows one from a nearby account.
    device = 2 * (np.where(chance(0.02), nearby % accounts, payer)) + random.integers(2, size=count)
    seconds = np.sort(random.integers(60 * 86_400, size=count))
    cents = 1 + random.lognormal(8, 1.2, count).astype(int)
    payments = pa.table(
        {
            "payer": 10_000_000 + 7 * payer,
            "payee": 10_000_000 + 7 * payee,
            "at": np.datetime64("2024-01-15", "us") + seconds.astype("timedelta64[s]"),
            "amount": pa.array(cents).cast(pa.decimal128(19, 0)).view(pa.decimal128(12, 2)),
            "flagged": chance(0.005),
            "device": pa.array(np.char.mod("device-%07d", device), mask=chance(0.2)),
        }
    )
    # One row in a hundred repeats the one before it.
    return payments.take(np.maximum(np.arange(count) - chance(0.01), 0))


def write(payments: pa.Table, path: Path) -> None:
    (pyarrow.csv.write_csv if path.suffix == ".csv" else pyarrow.parquet.write_table)(payments, path)


def answer(question: str, payments: Any, **options: Any) -> graphq.Table:
    """`payments` is a file or a data frame."""
    return graphq.run(QUESTIONS[question], inputs={"Payment": payments}, **options)


def main(path: Path) -> None:
    if not path.exists():
        write(generate(100_000), path)
    for question in QUESTIONS:
        print(answer(question, path).sorted(), end="\n\n")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
