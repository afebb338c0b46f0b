"""How well the answers held up, judged after the fact."""
