"""The search for a quotation, on its own."""

import random

import pytest

from harness.guards.text.wording import Wording, folded

WORDS = "replica lagged behind primary checkpoint 4096 segments archived -12 0.75 İzmir timeout".split()


@pytest.mark.parametrize("seed", range(40))
def test_a_copy_is_found_where_it_stands_and_one_changed_word_is_no_copy(seed):
    rng = random.Random(seed)
    words = rng.sample(WORDS, 6)
    line = rng.choice([" ", ",  ", '": "', "\t"]).join(words)
    text = f"İlk satır\n{line}\nlast line"
    assert text[slice(*Wording(" ".join(words)).copied_from(folded(text)))] == line

    words[rng.randrange(6)] = "other"
    changed = Wording(" ".join(words))
    assert changed.copied_from(folded(text)) is None
    assert text[slice(*changed.altered_from(folded(text)))] == line


@pytest.mark.parametrize(("quote", "text"), [("2 passed", "12 passed"), ("low 5", "low -5"), ("a <= b", "a >= b")])
def test_signs_and_digits_count(quote, text):
    assert Wording(text).copied_from(text)
    assert not Wording(quote).copied_from(text)
