//! The examples of a page of the manual.

/// Each block in `language`, with the tables of the block after it as `spelled` gives them, between ` | `.
pub fn examples<'a>(page: &'a str, language: &str) -> Vec<(&'a str, String)> {
    let row = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    let table = |rows: &str| rows.lines().map(row).collect::<Vec<_>>().join("; ");
    let example = |rest: &'a str| {
        let (program, rest) = rest.split_once('\n').unwrap().1.split_once("```\n```text\n").unwrap();
        let shown: Vec<String> = rest.split_once("```").unwrap().0.split("\n\n").map(table).collect();
        (program, shown.join(" | "))
    };
    let examples: Vec<_> = page.split(&format!("```{language}")).skip(1).map(example).collect();
    assert!(!examples.is_empty());
    examples
}
