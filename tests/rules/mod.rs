//! The rule language through the public engine, and random programs in both languages.

mod bundled;
mod constructs;
mod differential;
mod errors;
mod generate;
mod graphs;
mod lanes;
mod language;
mod loops;
mod manual;
mod messages;
mod myrial;
mod naive;
mod names;
mod nulls;
mod oracle;
mod recursion;
mod reruns;
mod rows;
mod searches;
mod spellings;
mod steps;
mod subqueries;
mod support;
mod traps;
mod uses;
