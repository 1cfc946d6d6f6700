"""The HTML page that `harness report` writes.

`stored` reads runs from a ledger and `transcripts` from files, into the `Report` of `overview`. `stories` prepares one
run for showing, `endings` finds what ended it, `exhibits` marks its receipts, and `passages` cuts a text at its marks.
`render` fills in the templates. Every offset is spent in Python: the browser gets text that is already cut.
"""
