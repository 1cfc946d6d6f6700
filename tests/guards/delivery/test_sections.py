import json
from random import Random

import pytest

from harness.guards.delivery.document import LONGEST_LINE, Document
from harness.guards.delivery.reading import MAX_READ, read, search
from harness.guards.delivery.sections import sections, thinned
from harness.guards.text.tags import untagged


def headings(text):
    return [(section.line, section.title) for section in sections(Document(text)) if section.is_heading]


def found(text, wanted, **options):
    document = Document(text)
    return search(document, sections(document), wanted, **options)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# Title\ntext\n```sh\n# a comment\n```\n## Next\n#tag", [(1, "# Title"), (6, "## Next")]),
        ("Title\n=====\ntext\n\nPart\n----\n", [(1, "Title"), (5, "Part")]),
        ("text\n\n-------\nBoxed\n-------\nmore", [(4, "Boxed")]),
        ("x\n----Solids----\ny\n===== test session starts =====", [(2, "Solids"), (4, "test session starts")]),
        ("apples 3\npears 4\n--------\ntotal 7", []),
        ("text\n\nReaction step 12.\n\nWe ran 3 of them.", [(3, "Reaction step 12.")]),
        ("##[group]Install\nok\n::group::Test", [(1, "Install"), (3, "Test")]),
        ('{\n "a": {\n  "b": [1,\n 2]},\n "c": "# x"\n}', [(2, "a"), (3, "a.b"), (5, "c")]),
        ('{\n "a": 1,\n "b": [1, ', [(2, "a"), (3, "b")]),
        ('{"a": 1}\n{"a": 2}\n', []),
    ],
)
def test_headings_have_their_line_numbers(text, expected, newline):
    assert headings(text.replace("\n", newline)) == expected


def test_a_log_is_indexed_by_its_errors_and_its_times():
    lines = [f"10:{n // 60:02}:{n % 60:02} INFO fine" for n in range(3000)]
    lines[1233] = "10:20:33 ERROR disk full"
    index = {section.line: section.title for section in sections(Document("\n".join(lines)))}
    assert index[1234] == "10:20:33 ERROR disk full"
    assert 15 < len(index) < 30 and all(lines[line - 1] == title for line, title in index.items())


def test_one_endless_line_of_json_can_be_read_from_its_index():
    text = json.dumps({"items": [{"id": n, "price": n + 0.25} for n in range(5000)], "total": 77.5})
    document = Document(text)
    assert "".join(document.lines) == text and max(map(len, document.lines)) <= LONGEST_LINE
    line = {title: line for line, title in headings(text)}["total"]
    assert '"total": 77.5' in read(document, line, line)
    assert '{"id": 4321, "price": 4321.25}' in found(text, '"id": 4321,')


def test_a_match_is_found_across_a_fold():
    assert found("a" * (LONGEST_LINE - 3) + "needle" + "a" * 50, "needle").replace("\n2→", "").count("needle") == 1


def test_a_full_index_drops_recurring_titles_first_and_spans_the_text():
    index = sections(Document("".join(f"# Step {n}\n## Summary\ntext\n" for n in range(300))))
    kept = [section.title for section in thinned(index, 6000)]
    assert kept.count("## Summary") == 1 and len(kept) == 301
    few = thinned(index, 500)
    assert len(few) < 40 and few[0].line == 1 and few[-1].line > 800


def test_reading_on_as_told_gives_every_line_once():
    document = Document("\n".join(f"line {n} " + "x" * 90 for n in range(1000)))
    lines = []
    while len(lines) < 1000:
        reply = read(document, len(lines) + 1, 10**9)
        lines += untagged(reply).split("\n")
        assert len(reply) < MAX_READ + 200 and (len(lines) == 1000 or f"start={len(lines) + 1}." in reply)
    assert lines == [f"{n}→{line}" for n, line in enumerate(document.lines, 1)]


REPORT = "".join(f"# Step {n}\n## Water\n   pH  =  7.{n:03}\na | b\n" for n in range(1, 101))


@pytest.mark.parametrize("wanted", ["PH = 7.042", r"pH\s*=\s+7\.042", "ph.*7.042", "nothing|7.042", r"\b7\.042$"])
def test_a_match_comes_under_its_headings(wanted):
    assert found(REPORT, wanted) == "165→# Step 42\n166→## Water\n167→   pH  =  7.042"


def test_a_search_says_what_it_left_out():
    assert "Shown: 40 of 100 matches. Go on with start=164." in found(REPORT, "a | b")
    assert found(REPORT, "step 100", start=300, after=2).endswith("399→   pH  =  7.100")
    assert not untagged(found(REPORT, "7.999"))


@pytest.mark.parametrize("pattern", ["(a+)+b", "(a|aa)*b", "a.*" * 60 + "b", "(", "[", "\\", "a{99999999}b"])
def test_no_pattern_is_run(pattern):
    assert len(found("a" * 200_000, pattern)) < MAX_READ + 200


def test_any_text_has_an_ordered_index_of_real_lines():
    random = Random(6)
    parts = ["\n", "\n\n", "\r\n", "---", "===", "# ", "```", "{", "}", '"k":', "[", "Step 4", "é", "ERROR", "x" * 700]
    for _ in range(1500):
        document = Document("".join(random.choices(parts, k=random.randrange(30))))
        lines = [section.line for section in sections(document)]
        assert lines == sorted(set(lines)) and lines[0] == 1 and lines[-1] <= len(document.lines)
        assert "".join(document.lines) == document.text.replace("\n", "")


def test_json_nested_too_deeply_is_still_indexed():
    assert headings('{"a":' + "[" * 100_000) == [(1, "a")]
