"""The parts of compare_algorithms.py."""
