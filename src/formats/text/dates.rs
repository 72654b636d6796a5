//! Dates and times as people write them.

use jiff::civil::Date;

use crate::storage::time::{self, DAY, SECOND};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// What a field says.
pub(super) struct Moment {
    pub day: Day,
    /// Microseconds from midnight.
    pub clock: i64,
    /// Microseconds ahead of UTC.
    pub offset: Option<i64>,
}

/// Days from the start of 1970.
#[derive(Clone, Copy)]
pub(super) enum Day {
    Certain(i32),
    /// What its numbers give in each [`DateOrder`](crate::DateOrder), where they give a day.
    ByOrder {
        days: [Option<i32>; 3],
        /// Whether it looks as much like `24-01-31` as like `31-01-24`. With other marks, a short year comes last.
        year_may_lead: bool,
    },
}

impl Moment {
    /// `None` also for a part of a microsecond, and for a zone that is only named, as `EST` means several.
    #[inline]
    pub fn parse(field: &[u8]) -> Option<Self> {
        Scanner(field).moment().or_else(|| Self::of_rare_form(field))
    }

    /// ISO 8601 also has signed years, and a zone in brackets after the offset.
    #[cold]
    fn of_rare_form(field: &[u8]) -> Option<Self> {
        let is_rare = field.starts_with(b"-") || field.ends_with(b"]");
        let (micros, has_offset) = time::parse_timestamp(str::from_utf8(field).ok().filter(|_| is_rare)?)?;
        let day = Day::Certain(micros.div_euclid(DAY) as i32);
        Some(Self { day, clock: micros.rem_euclid(DAY), offset: has_offset.then_some(0) })
    }
}

/// What is left of a field.
#[derive(Clone, Copy)]
pub(super) struct Scanner<'a>(pub &'a [u8]);

impl<'a> Scanner<'a> {
    #[inline]
    fn moment(mut self) -> Option<Moment> {
        let day = self.iso_day().map(Day::Certain).or_else(|| self.day())?;
        if self.0.is_empty() {
            return Some(Moment { day, clock: 0, offset: None });
        }
        if !self.take(b"T") {
            self.take(b",");
            self.blanks().then_some(())?;
            self.take(b"at ");
        }
        let clock = self.clock()?;
        let offset = if self.0.is_empty() { None } else { Some(self.offset()?) };
        self.0.is_empty().then_some(Moment { day, clock, offset })
    }

    /// The commonest form by far, read with no search.
    #[inline]
    fn iso_day(&mut self) -> Option<i32> {
        let &[y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2, ref rest @ ..] = self.0 else { return None };
        let days = days_of(pair(y1, y2)? * 100 + pair(y3, y4)?, pair(m1, m2)?, pair(d1, d2)?)?;
        self.0 = rest;
        Some(days)
    }

    fn day(&mut self) -> Option<Day> {
        if self.name_among(&WEEKDAYS).is_some() {
            self.marks();
        }
        if let Some(month) = self.month() {
            let (day, _) = self.ordinal()?;
            self.marks();
            return days_of(year_of(self.number()?)?, month, day).map(Day::Certain);
        }
        let (first, width) = self.ordinal()?;
        if width == 8 {
            return days_of(first / 10_000, first / 100 % 100, first % 100).map(Day::Certain);
        }
        let mut named = *self;
        named.marks();
        if let Some(month) = named.month() {
            let last = named.number()?;
            *self = named;
            let (year, day) = if width == 4 { (first, last.0) } else { (year_of(last)?, first) };
            return days_of(year, month, day).map(Day::Certain);
        }
        let mark = *self.0.first().filter(|mark| b"-/.".contains(mark))?;
        let mut next = || {
            self.take(&[mark]).then_some(())?;
            self.take(b" ");
            self.number()
        };
        let ((second, _), last) = (next()?, next()?);
        if width == 4 {
            return days_of(first, second, last.0).map(Day::Certain);
        }
        let year = year_of(last)?;
        let year_first = year_of((first, width)).filter(|_| last.1 == 2);
        let year_first = year_first.and_then(|year| days_of(year, second, last.0));
        let days = [days_of(year, second, first), days_of(year, first, second), year_first];
        let year_may_lead = mark == b'-' && year_first.is_some();
        days.iter().any(Option::is_some).then_some(Day::ByOrder { days, year_may_lead })
    }

    #[inline]
    fn clock(&mut self) -> Option<i64> {
        let (first, width) = self.number()?;
        let (mut hours, minutes, micros) = match width {
            6 => (first / 10_000, first / 100 % 100, first % 100 * SECOND + self.fraction()?),
            1 | 2 if self.0.starts_with(b":") => {
                let minutes = self.sixtieths()?;
                let has_seconds = self.0.starts_with(b":");
                (first, minutes, if has_seconds { self.sixtieths()? * SECOND + self.fraction()? } else { 0 })
            }
            1 | 2 => (first, 0, 0),
            _ => return None,
        };
        if let Some(is_afternoon) = self.meridiem() {
            hours = (1..=12).contains(&hours).then_some(hours % 12 + 12 * i64::from(is_afternoon))?;
        }
        (hours < 24 && minutes < 60 && micros < 60 * SECOND)
            .then_some((hours * 60 + minutes) * 60 * SECOND + micros)
    }

    /// A colon and two digits.
    #[inline]
    pub fn sixtieths(&mut self) -> Option<i64> {
        let &[b':', tens, ones, ref rest @ ..] = self.0 else { return None };
        self.0 = rest;
        pair(tens, ones).filter(|&count| count < 60)
    }

    /// The microseconds in any fraction of a second.
    #[inline]
    pub fn fraction(&mut self) -> Option<i64> {
        let [b'.' | b',', rest @ ..] = self.0 else { return Some(0) };
        self.0 = rest;
        let digits = self.run(u8::is_ascii_digit);
        let (kept, finer) = digits.split_at(digits.len().min(6));
        (!kept.is_empty() && finer.iter().all(|&digit| digit == b'0'))
            .then(|| value_of(kept) * 10_i64.pow(6 - kept.len() as u32))
    }

    #[inline]
    fn meridiem(&mut self) -> Option<bool> {
        let mut rest = *self;
        rest.blanks();
        let is_afternoon = match rest.0.first()? {
            b'a' | b'A' => false,
            b'p' | b'P' => true,
            _ => return None,
        };
        rest.0 = &rest.0[1..];
        (rest.take(b"m") || rest.take(b".m.")).then(|| *self = rest)?;
        Some(is_afternoon)
    }

    fn offset(&mut self) -> Option<i64> {
        self.blanks();
        if (self.take(b"Z") || self.take(b"UTC") || self.take(b"GMT")) && self.0.is_empty() {
            return Some(0);
        }
        let sign = if self.take(b"-") { -1 } else { self.take(b"+").then_some(1)? };
        let (hours, minutes) = match self.number()? {
            (both, 4) => (both / 100, both % 100),
            (hours, 1 | 2) => (hours, if self.0.starts_with(b":") { self.sixtieths()? } else { 0 }),
            _ => return None,
        };
        let seconds = if self.0.starts_with(b":") { self.sixtieths()? } else { 0 };
        // Go and mail programs name the zone as well.
        if self.blanks() {
            self.run(|letter| letter.is_ascii_uppercase() || b"()".contains(letter));
        }
        (hours < 24 && minutes < 60).then_some(sign * ((hours * 60 + minutes) * 60 + seconds) * SECOND)
    }

    /// A month's name, and the marks after it.
    fn month(&mut self) -> Option<i64> {
        let month = self.name_among(&MONTHS)?;
        self.marks();
        Some(month as i64 + 1)
    }

    /// The position of a name, which may be cut to three letters or more.
    fn name_among(&mut self, names: &[&str]) -> Option<usize> {
        let mut rest = *self;
        let word = Some(rest.run(u8::is_ascii_alphabetic)).filter(|word| word.len() >= 3)?;
        let starts =
            |name: &&str| name.as_bytes().get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word));
        names.iter().position(starts).inspect(|_| *self = rest)
    }

    fn ordinal(&mut self) -> Option<(i64, usize)> {
        let number = self.number()?;
        let _ = self.take(b"st") || self.take(b"nd") || self.take(b"rd") || self.take(b"th");
        Some(number)
    }

    /// The value of some digits, and their number.
    #[inline]
    pub fn number(&mut self) -> Option<(i64, usize)> {
        let digits = self.run(u8::is_ascii_digit);
        (1..=12).contains(&digits.len()).then(|| (value_of(digits), digits.len()))
    }

    fn marks(&mut self) {
        self.run(|mark| b" ,.-/".contains(mark));
    }

    /// Whether there were any. Spreadsheets and browsers put no-break spaces before AM and PM.
    #[inline]
    pub fn blanks(&mut self) -> bool {
        let before = self.0.len();
        while let [b' ', rest @ ..] | [0xc2, 0xa0, rest @ ..] | [0xe2, 0x80, 0xaf, rest @ ..] = self.0 {
            self.0 = rest;
        }
        self.0.len() < before
    }

    /// Moves past a word in any letter case, if it comes next.
    #[inline]
    pub fn take(&mut self, word: &[u8]) -> bool {
        let found = self.0.split_at_checked(word.len()).filter(|(start, _)| start.eq_ignore_ascii_case(word));
        found.map(|(_, rest)| self.0 = rest).is_some()
    }

    #[inline]
    fn run(&mut self, belongs: impl Fn(&u8) -> bool) -> &'a [u8] {
        let (run, rest) = self.0.split_at(self.0.iter().take_while(|byte| belongs(byte)).count());
        self.0 = rest;
        run
    }
}

#[inline]
fn value_of(digits: &[u8]) -> i64 {
    digits.iter().fold(0, |value, digit| value * 10 + i64::from(digit - b'0'))
}

#[inline]
fn pair(tens: u8, ones: u8) -> Option<i64> {
    (tens.is_ascii_digit() && ones.is_ascii_digit()).then(|| value_of(&[tens, ones]))
}

/// As in POSIX, two digits give a year from 1969 to 2068.
fn year_of((number, width): (i64, usize)) -> Option<i64> {
    match width {
        4 => Some(number),
        2 => Some(number + if number < 69 { 2000 } else { 1900 }),
        _ => None,
    }
}

#[inline]
fn days_of(year: i64, month: i64, day: i64) -> Option<i32> {
    Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok().map(time::days_of)
}
