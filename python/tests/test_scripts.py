"""Backtick scripts and IPython."""

import subprocess
import sys
import time
from pathlib import Path

import pytest
from conftest import Script
from IPython.core.interactiveshell import InteractiveShell

import graphq


def test_dollar_names_are_what_python_would_see(script: Script) -> None:
    finished = script(
        """
        import sys

        @returns(str)
        def shout(word):
            return word.upper()

        t = count = object()
        `Said(int n, String word) sortby n.  param max = 7.`

        def outer(word):
            def inner():
                return [`Said($n, w) :- w = $shout($word).` for n in (1, 2)]
            inner()

        outer(sys.argv[1])
        `for t in range(3, 4) { Said($t, "`$costs nothing`"). }  // nor $this`
        `param max = 7. Said($max, "default").`
        print("é`", \'\'\'`\'\'\', *(n for n, _ in `Said(n, w)`), ())  # `
        n = 2
        print(*`Said($n, _)`, *`Said(3, w)`, __name__)
        """,
        'a "quoted" word',
    )
    expected = """é` ` 1 2 3 7 ()\n(2, 'A "QUOTED" WORD') (3, '`$costs nothing`') __main__\n"""
    assert finished.stdout == expected, finished.stderr


@pytest.mark.parametrize(
    ("last_line", "expected"),
    [
        ("print(1 / 0)", ['script.py", line 4', "ZeroDivisionError"]),
        ("if True: `T(x) :- Typo(x).`", ['script.py", line 4', "script.py:4:19", "graphq.ProgramError"]),
        ("x = `T(x)` +", ["line 4", "x = `T(x)` +", "SyntaxError"]),
        ("x = `T(x)", ["line 4", "never closed"]),
        ("print`T(x)`", ["line 4", "where an expression can"]),
    ],
)
def test_errors_give_the_scripts_own_lines(script: Script, last_line: str, expected: list[str]) -> None:
    finished = script(f"`T(int x).\n // é\n`\n{last_line}")
    assert finished.returncode == 1 and "_script.py" not in finished.stderr
    assert all(part in finished.stderr for part in expected), finished.stderr


def test_an_imported_module_may_have_backticks(script: Script, tmp_path: Path) -> None:
    (tmp_path / "squares.py").write_text(
        "def of(n):\n    `T(int square). T(s) :- s = $n * $n.`\n    return list(`T(s)`)\n"
    )
    (tmp_path / "broken.py").write_text("\nx = `T(x)` +\n")
    finished = script("import squares\nprint(squares.of(3))\nimport broken")
    assert finished.stdout == "[(9,)]\n", finished.stderr
    assert 'broken.py", line 2' in finished.stderr and "SyntaxError" in finished.stderr


def test_a_script_can_spawn_processes(script: Script) -> None:
    finished = script("""
        from multiprocessing import get_context

        def square(n):
            `T(int n, int square). T($n, s) :- s = $n * $n.`
            return list(`T($n, _)`)

        if __name__ == "__main__":
            with get_context("spawn").Pool(1) as pool:
                print(pool.map(square, [2, 3]))
    """)
    assert finished.stdout == "[[(2, 4)], [(3, 9)]]\n", finished.stderr


def test_next_takes_one_row_at_a_time(script: Script) -> None:
    finished = script("""
        `T(int x) sortby x. T(x) :- x = $range(1, 3).`
        print(`T(2)`.next())
        rows = `T(x)`.sorted()
        print(rows.next(), rows.next(), list(rows))
        rows.next()
    """)
    assert finished.stdout == "(2,)\n(1,) (2,) [(1,), (2,)]\n" and "StopIteration" in finished.stderr


def test_the_prompt_takes_backticks_and_outlives_errors() -> None:
    typed = """limit = 3
`Square(int n, int square).

 Square(n, s) :- n = $range(0, $limit), s = n * n.`
`Typo(x)`
x = = `Square(n, s)`
for n, square in `Square(n, 4)`:
    print("found", n)

`Square(1, s)`.next()
"""
    command = [sys.executable, "-m", "graphq"]
    finished = subprocess.run(command, input=typed, capture_output=True, text=True, timeout=120)
    assert finished.stdout.replace(">>> ", "").replace("... ", "") == "found 2\n(1, 1)\n"
    assert "error: the table `Typo`" in finished.stderr and "x = = `Square(n, s)`" in finished.stderr
    assert "_prompt.py" not in finished.stderr and finished.returncode == 0


def test_a_notebook_shows_progress_and_then_empties_it(
    shell: InteractiveShell, monkeypatch: pytest.MonkeyPatch
) -> None:
    shown = []
    monkeypatch.setattr(shell, "kernel", object(), raising=False)
    monkeypatch.setattr(shell.display_pub, "publish", lambda data, **message: shown.append((data, message)))
    rules = "T(int pass:iter, int x). T(0, 0). for t in range(9) { T($t+1, y) :- T($t, x), y = $f(x). }"
    graphq.run(rules, f=graphq.returns(int)(lambda x: time.sleep(0.1) or x + 1))
    assert shown[0][0]["text/plain"].startswith("graphq: pass ") and shown[-1][0] == {}
    assert len({message["transient"]["display_id"] for _, message in shown}) == 1


def test_the_magic_runs_a_cell_on_the_notebooks_variables(shell: InteractiveShell) -> None:
    shell.user_ns |= {"start": 4, "twice": graphq.returns(int)(lambda n: 2 * n)}
    shown = shell.run_cell("%%graphq\nT(int x).\nT(x) :- x = $twice($start).").result
    assert isinstance(shown, graphq.Table) and list(shown) == [(8,)]
    assert shell.run_cell("%%graphq found\nT(4).\n?- T($start).").result is None
    assert list(shell.user_ns["found"]) == list(shell.run_line_magic("graphq", "T($start)")) == [(4,)]


def test_a_cell_replaces_its_last_run_even_after_an_edit(shell: InteractiveShell) -> None:
    shell.run_cell("%%graphq\nSale(int amount) multiset. Sale(5).", cell_id="first")
    for amount in (7, 7, 9):
        shown = shell.run_cell(f"%%graphq\nSale({amount}).", cell_id="second").result
        assert sorted(shown) == [(5,), (amount,)]


def test_a_table_displays_as_escaped_html() -> None:
    rows = {"<b>": ["<script>alert('&')</script>"] * 25}
    table = graphq.run("t = scan(T); dump(t);", inputs={"T": rows})
    html = table._repr_html_()
    assert "<script>" not in html and "<b>" not in html
    assert html.count("<td>&lt;script&gt;alert(&#x27;&amp;&#x27;)&lt;/script&gt;</td>") == 20
    assert "25 rows, 5 not shown" in html
