"""Every case, in the order of the table."""

from . import bundled, files, interfaces, myrial, python, rules, rust

CASES = [
    *bundled.CASES,
    *rules.CASES,
    *myrial.CASES,
    *rust.CASES,
    *files.CASES,
    *python.CASES,
    *interfaces.CASES,
]
