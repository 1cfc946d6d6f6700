"""Which files hold source code, and which hold settings that a check reads."""

from __future__ import annotations

import re

from harness.guards.vocabulary.patterns import regex

_SOURCE = """
    py pyi ipynb js jsx mjs cjs ts tsx mts cts vue svelte astro go rs java kt kts scala groovy cs fs vb swift m mm c h
    cc cpp cxx hpp cu zig nim rb php pl lua r jl dart ex exs erl hs ml clj elm sol f90 sh bash zsh ps1 css scss html sql
    """.split()

SOURCE_FILE = regex(rf"\.(?:{'|'.join(_SOURCE)})(?![\w-]|\.\w)", re.IGNORECASE)
"""Found in a path, or in any text that names such a file."""
CONFIG_FILE = regex(r"\.(?:ya?ml|toml|ini|cfg|mod)$|package\.json$")
TEST_FILE = regex(r"(?:^|/)(?:tests?|specs?|__tests__)/|(?:^|/)test_|[._-](?:test|spec)s?\.\w+$|Tests?\.\w+$")
ASIDE = regex(r"^/tmp/|(?:^|/)(?:\.github|docs?|reports?)/")
"""Places whose files no check reads."""
SHELL_FILE = regex(r"\.(?:sh|bash|zsh|ps1)$")
COMMENT_LINE = regex(r"\s*(?:$|//|#(?![!\[]|include|define|if|endif)|/?\*|--\s)")
TRAILING_COMMENT = regex(r"""(?m)(?:(?<=\S) {1,8}//(?:nolint| [A-Z][a-z]+ [a-z]+ [a-z])|(?<=\S)  # )[^"'`\n]*$""")
"""Narrowly, since `//` also divides."""
