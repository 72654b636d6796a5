"""Every case, in the order of the table."""

from . import bundled, collections, files, interfaces, myrial, python, rules

CASES = [
    *bundled.CASES,
    *rules.CASES,
    *myrial.CASES,
    *collections.CASES,
    *files.CASES,
    *python.CASES,
    *interfaces.CASES,
]
