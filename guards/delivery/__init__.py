"""Which part of a tool's result reaches the model. The record keeps the whole, and the gate judges against that.

`desk` makes the choice.
`document` numbers a result's lines, `sections` finds its headings, `forms` writes what the model gets in its place,
and `reading` answers the model's requests for more. `authority` knows the authoritative output from the agent's own
files, and `stages` tells where a value was lost on its way to the answer.
"""
