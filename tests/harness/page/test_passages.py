import random

from harness.page.passages import Mark, pieces


def test_pieces_account_for_every_character_and_end_each_mark_once():
    chance = random.Random(5)
    for _ in range(300):
        text = "".join(chance.choices("ab \n😀", k=chance.randint(2, 5000)))
        marks = [Mark(*sorted(chance.sample(range(len(text) + 1), 2)), claim) for claim in range(chance.randint(0, 6))]
        limit, position, ended = chance.choice([10, 1000, 5000]), 0, {}
        for piece in pieces(text, limit, marks):
            assert text.startswith(piece.text, position)
            assert not (piece.left_out and len(text) <= limit)
            if piece.text:
                assert piece.owners == tuple(mark.owner for mark in marks if mark.start <= position < mark.end)
            position += len(piece.text) + piece.left_out
            ended |= {claim: [*ended.get(claim, []), position] for claim in piece.ending}
        assert position == len(text)
        assert ended == {mark.owner: [mark.end] for mark in marks}
