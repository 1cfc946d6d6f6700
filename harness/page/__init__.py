"""The HTML page that `harness report` writes.

`sources` reads runs from a ledger or from transcripts, `stories` prepares one run for showing, with `matching` to find
a claim's bytes and `passages` to cut the text there. `timeline` counts outcomes over time, and `render` fills in the
template. Every offset is spent in Python: the browser gets text that is already cut, and counts no characters.
"""
