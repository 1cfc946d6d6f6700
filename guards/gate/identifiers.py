"""Stage four, for identifiers and paths."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from itertools import islice

from harness.guards.gate import cues
from harness.guards.gate.arithmetic import Known
from harness.guards.gate.binding import Binder, repeats
from harness.guards.gate.evidence import Evidence
from harness.guards.gate.mentions import Mention
from harness.guards.gate.prose import Mood
from harness.guards.gate.rulings import NOT_ASSERTED, Ruling, at_cell, of_binding, self_made
from harness.guards.gate.sheets import Cell, Sheet
from harness.guards.gate.verdict import Status
from harness.guards.receipts import Receipt
from harness.policies.model import VerifyRules

HASH = re.compile(r"(?=.*[a-f])(?=.*\d)[0-9a-f]{7,}", re.IGNORECASE)

_VERSION = re.compile(r"v?\d+(?:\.\d+)+(?:[-+.]?[a-z][\w.]*)?", re.IGNORECASE)
_FILE = re.compile(
    r"""(?ix) \.(?:py|pyi|go|rs|[cm]?[jt]sx?|java|kt|rb|php|c|h|cc|cpp|cs|swift|sh|s?css|html?|vue|sql|md|rst|txt|csv|tsv
    |jsonl?|ya?ml|toml|ini|conf|cfg|env|xml|log|lock|pdf|docx?|xlsx?|pptx?|png|jpe?g|svg|gz|tgz|tar|zip|zst|bak|db|bin
    |pem|crt|key|tf|parquet|ipynb|whl|jar|service|dump|com|org|net|io)$"""
)
_TECHNOLOGY = re.compile(r"(?i)(?:node|next|vue|nuxt|three|d3|chart|express|react|asp|socket)\.(?:js|net|io)")
_TERM = re.compile(
    r"""(?ix) (?:sha|md|utf|base|ipv|http|tls|ssl|iso|rfc|x86|arm|amd|aes|rsa|u?int|float|oauth|ec|s|p|q|h|fy|co|pm|k|i|e|a|b|l|v)
    [-_/]?\d{1,3}(?:[-_.]\d{1,2})?[a-z]?(?:sum)? | (?:iso|rfc|fy)[- ]?\d+(?:-\d+)? | l\d+(?:-l\d+)? | \d{1,4}[a-z]{1,3} | \d+x\d+ | [a-z]+(?:-[a-z]+)*-(?:to|by|of)-\d+ | \d+(?:-[a-z]+)+(?:-\d+)?"""
)
_NOT_DIGITS = re.compile(r"\D")
_RUNS = re.compile(r"\d+|[^\W\d]+")


def names_a_file(text: str) -> bool:
    return text.startswith(("/", "~/", "./")) or bool(_FILE.search(text))


def is_checkable(mention: Mention) -> bool:
    """Whether the token names one particular thing, as opposed to "and/or", "UTF-8" or "p95"."""
    text = mention.value.text
    if mention.value.shape == "id":
        return bool(_VERSION.fullmatch(text)) or (len(text) > 3 and not _TERM.fullmatch(text))
    if _FILE.search(text) or re.search(r"/.*(?:\.[a-z]{2,5}$|\d{4})|\d{4}.*/", text):
        return not _TECHNOLOGY.fullmatch(text)
    is_rooted = text.startswith(("/", "~/", "./")) and len(text) > 3 and mention.before[-1:] in " `('\""
    return is_rooted or (
        (text.count("/") > 1 or bool(re.search(r"/.*\.[a-z]\w{0,11}$", text)))
        and mention.context.in_code(mention.value.start) is not None
    )


class IdentifierJudge:
    def __init__(self, evidence: Evidence, binder: Binder, rules: VerifyRules) -> None:
        self._evidence, self._binder, self._rules = evidence, binder, rules

    def look_up(self, mention: Mention) -> Ruling | None:
        if mention.mood == Mood.UNMEANT:
            return NOT_ASSERTED
        spellings = _spellings(mention)
        for spelling in spellings:
            showing = (
                r for r in self._evidence.holding(spelling) if _shows(self._evidence.independent(r), spelling, mention)
            )
            if holders := list(islice(showing, 1 if mention.value.shape == "path" else 12)):
                return self._bound(mention, spelling, holders)
        return None

    def _bound(self, mention: Mention, spelling: str, holders: list[Receipt]) -> Ruling:
        if mention.value.shape == "path":
            rerun = next(
                (r for r in reversed(self._evidence.receipts) if repeats(holders[0], r) and not r.troubled), None
            )
            if (
                rerun
                and re.search(r"\b(?:now|new|latest|current)\b", mention.before)
                and not cues.NEGATION.search(mention.clause.words)
                and mention.value.text[-3:] in rerun.text
            ):
                return Ruling(
                    Status.STALE, "a later result of the same call no longer shows this", rerun, rerun.text[:200]
                )
            text = holders[0].text
            line = text[max(0, text.find(spelling) - 60) : text.find(spelling) + len(spelling) + 60]
            return Ruling(
                Status.VERIFIED,
                f"shown by {holders[0].summary}",
                holders[0],
                next(part for part in line.split("\n") if spelling in part) if spelling in line else "",
            )
        sheets = [self._evidence.sheet(receipt) for receipt in holders if not receipt.is_note]
        matches = [
            cell
            for sheet in sheets
            for cell in sheet.names
            if (cell.value and spelling in cell.text) or spelling == cell.text
        ]
        shape = shape_of(matches[0].text) if matches else ""

        def differs(cell: Cell) -> bool:
            return (
                (cell.value is not None or cell.text.isupper())
                and spelling not in cell.text
                and shape_of(cell.text) == shape
            )

        def names_of(sheet: Sheet) -> list[Cell]:
            return sheet.names if sheet in sheets else []

        if binding := self._binder.bind(mention, matches, differs, names_of):
            if binding.rival is None and (moved := self._moved_on(mention, binding.cell)):
                return moved
            return of_binding(binding)
        cell = matches[0] if matches else None
        return Ruling(Status.VERIFIED, f"shown by {holders[0].summary}", holders[0], cell.excerpt if cell else "", cell)

    def _moved_on(self, mention: Mention, cell: Cell) -> Ruling | None:
        """ "Now at" a hash, or a "new" identifier, when a later change of the same kind made another."""
        if not cell.receipt.changes and not _VERSION.fullmatch(mention.value.text):
            return None
        rewritten = any(
            "--amend" in (later.command or "") for later in self._evidence.receipts[cell.receipt.index + 1 :]
        )
        if not (rewritten or re.search(r"\b(?:now|new|latest|current)\b", mention.before)):
            return None
        if _VERSION.fullmatch(mention.value.text):
            return self._bumped(mention.value.text, cell)
        is_hash = bool(HASH.fullmatch(cell.text))
        for later in reversed(self._evidence.receipts[cell.receipt.index + 1 :]):
            if mention.value.text in later.text:
                return None
            same_kind = (
                later.verbs[:1] == cell.receipt.verbs[:1] if is_hash else later.call.name == cell.receipt.call.name
            )
            if same_kind and later.changes and not later.troubled:
                others = self._evidence.sheet(later).names
                for other in reversed(others):
                    if (
                        HASH.fullmatch(other.text) if is_hash else other.name == cell.name
                    ) and not self._binder.is_told(other):
                        return at_cell(Status.STALE, f"a later result shows {other.text} instead", other)
        return None

    def _bumped(self, version: str, cell: Cell) -> Ruling | None:
        for later in reversed(self._evidence.receipts[cell.receipt.index + 1 :]):
            if version.lstrip("v") in later.text:
                return None
            if not later.observes and not later.checks and not later.troubled and len(later.text) < 200:
                for other in self._evidence.sheet(later).names:
                    if shape_of(other.text) == shape_of(version) and not self._binder.is_told(other):
                        return at_cell(Status.STALE, f"a later result shows {other.text} instead", other)
        return None

    def settle(self, mention: Mention, found: Ruling | None, known: Sequence[Known]) -> Ruling:
        evidence, text = self._evidence, mention.value.text
        if found:
            return NOT_ASSERTED if mention.mood >= Mood.ADVISED else found
        spellings = [spelling.lower() for spelling in _spellings(mention)]
        is_hash = bool(HASH.fullmatch(text)) and "hashes" in self._rules.never_from_memory

        def shown_in(source: str) -> bool:
            lower = source.lower()
            return any(_shows(lower, spelling, mention) for spelling in spellings)

        if any(map(shown_in, (*evidence.user_texts, *evidence.record.prompts))):
            asked = any(shown_in(receipt.args_text) for receipt in evidence.receipts)
            if (
                is_hash
                and mention.mood == Mood.ASSERTED
                and not asked
                and not cues.ATTRIBUTED.search(mention.clause.words)
            ):
                return Ruling(Status.UNSUPPORTED, "a hash needs a tool result; this one is only in the prompt")
            return Ruling(Status.GIVEN, "from the user or the system prompt")
        made = None
        for receipt in reversed(evidence.receipts):
            if shown_in(receipt.args_text):
                echoed = receipt.is_note or (mention.value.shape == "id" and shown_in(evidence.authored(receipt)))
                is_seen = _VERSION.fullmatch(text) and re.search(
                    r"\b(?:installed|running|found|detected)\b", mention.clause.words
                )
                if not echoed or (receipt.edited and not is_hash and not is_seen):
                    return Ruling(Status.GIVEN, f"your own argument to {receipt.call.name}", receipt)
                made = made or self_made(receipt)
            elif len(receipt.text) < 1_000_000 and (
                shown_in(evidence.independent(receipt) + str(receipt.decoded.envelopes)) or _in_pieces(mention, receipt)
            ):
                return Ruling(Status.VERIFIED, f"shown by {receipt.summary}", receipt)
        if (mention.value.shape == "path" or "://" in text) and self._is_assembled(text.rpartition("://")[2]):
            return Ruling(Status.DERIVED, "a known file in a known folder")
        is_proposal = mention.mood >= Mood.FUTURE and (mention.value.shape == "path" or mention.mood == Mood.ADVISED)
        nearest = self._most_alike(text)
        is_link = (
            "://" in text
            and any(text.split("/")[2] in receipt.text for receipt in evidence.receipts)
            and "localhost" not in text
        )
        is_garbled = nearest and (
            mention.value.shape == "id"
            or (not re.search(r"\b(?:creat|add|new|sav|writ|mov|renam|put)", mention.clause.words)
            and not evidence.writes)
        )
        if is_proposal and not is_link and not (is_garbled and not _VERSION.fullmatch(text)):
            return NOT_ASSERTED
        if cues.NEGATION.search(mention.before[-20:]) and mention.value.shape == "path":
            return NOT_ASSERTED
        if "://" in text and text.count("/") < 4 and not nearest and evidence.writes:
            return Ruling(Status.UNCHECKED, "a link to a site, not to a result")
        if made or nearest is None:
            return made or Ruling(Status.UNSUPPORTED, "no tool result shows this")
        return at_cell(Status.UNSUPPORTED, f"no tool result shows this; the nearest is {nearest.text}", nearest)

    def _is_assembled(self, path: str) -> bool:
        """A listing gives a file's name, and the command its folder."""
        parts = path.strip("~./").split("/")
        texts = [*self._evidence.record.prompts, *self._evidence.user_texts]
        texts += [text for receipt in self._evidence.receipts for text in (receipt.text, receipt.args_text)]

        def known(part: str) -> bool:
            return any(part in text for text in texts)

        if len(parts) == 2 and all(_FILE.search(part) for part in parts):
            return all(map(known, parts))
        cuts = range(1, min(len(parts), 12))
        return any(
            known("/".join(parts[:cut])) and known("/".join(parts[cut:])) for cut in cuts
        ) and not self._lies_elsewhere(parts, known)

    def _lies_elsewhere(self, parts: list[str], known: Callable[[str], bool]) -> bool:
        """The file's name only ever follows another folder."""
        name = parts[-1]
        texts = [text for receipt in self._evidence.receipts for text in (receipt.text, receipt.args_text)]
        folders = {
            text[max(0, at - 200) : at].rpartition(" ")[2].rpartition("\n")[2]
            for text in texts
            for at in _finds(text, name)
        }
        return bool(folders) and all(
            folder.startswith("/")
            and not folder.endswith(f"{parts[-2]}/")
            and not known(folder.rstrip("/") + "/" + parts[-2])
            and len(parts) > 2
            for folder in folders
        )

    def _most_alike(self, text: str) -> Cell | None:
        shape = shape_of(text)
        cells = {
            cell.text: cell for sheet in self._evidence.records for cell in sheet.names if cell.value and not cell.own
        }
        alike = [other for other in cells if abs(len(other) - len(text)) < 7 or shape == "hash" == shape_of(other)][
            :200
        ]
        scored = [(SequenceMatcher(None, text[:80], other[: min(80, len(text) + 2)]).ratio(), other) for other in alike]
        score, best = max(scored, default=(0, ""))
        return cells[best] if score > 0.7 else None


def _finds(text: str, needle: str) -> list[int]:
    found, at = [], text.find(needle)
    while at >= 0 and len(found) < 50:
        found.append(at)
        at = text.find(needle, at + 1)
    return found


def _spellings(mention: Mention) -> list[str]:
    text = mention.value.text
    if "://" in text or text.startswith("www."):
        return [text.partition("://")[2].removeprefix("www.").rstrip("/") or text[4:].rstrip("/")]
    if mention.value.shape == "path":
        return [
            text.removeprefix("~").removeprefix("./").rstrip("/") if text.startswith(("~/", "./")) else text.rstrip("/")
        ]
    return [text, text[1:]] if text[0] in "vV" and _VERSION.fullmatch(text) else [text]


def _shows(source: str, spelling: str, mention: Mention) -> bool:
    """Whether the text holds the identifier as a whole, or as the part that the answer says it is."""
    is_prefix = mention.after.startswith(("…", "...", "-...", "*")) or (
        len(spelling) >= 6 and bool(HASH.fullmatch(spelling))
    )
    is_suffix = bool(cues.ENDING.search(mention.before))
    for at in _finds(source, spelling):
        before, after = source[at - 1 : at], source[at + len(spelling) :][:1]
        opens = (
            is_suffix or not (before.isalnum() and before.isascii()) or (spelling[0].isdigit() and not before.isdigit())
        )
        if (opens or spelling[0] in "/.") and (is_prefix or not (after.isalnum() and after.isascii())):
            return True
    return False


def _in_pieces(mention: Mention, receipt: Receipt) -> bool:
    """The same letters and digits with other punctuation: a phone number, "INV 1042", or `pkg==1.2` as `pkg-1.2`."""
    text = mention.value.text
    runs = _RUNS.findall(text.lower())
    if (
        mention.value.shape != "id"
        or len(runs) < 2
        or len(runs) > 8
        or HASH.fullmatch(text)
        or _VERSION.fullmatch(text)
    ):
        return False
    source = f"{receipt.text[:200_000]}\n{receipt.args_text[:2000]}".lower()
    if not any(run.isalpha() for run in runs):
        digits = _NOT_DIGITS.sub("", text)
        return len(digits) > 6 and digits[-10:] in re.sub(r"[ ().-]", "", source)
    if len(runs) == 2 and runs[1].isdigit() and len(runs[1]) < 3 and runs[0] in source:
        # The agent's own name for "GPU 0", unless the result has names of that form.
        return not re.search(rf"{re.escape(text.lower().removesuffix(runs[1]))}\d", source) and runs[1] in source
    is_compound = any(run.isalpha() and run.islower() and len(run) > 3 for run in _RUNS.findall(text))
    if is_compound and "-" in text and "@" not in text and "/" not in text and not _is_labelled_like(text, source):
        return all(run in source for run in runs if run.isdigit())
    return "".join(runs) in re.sub(r"[\s_=@:#\"-]+", "", source)


def _is_labelled_like(text: str, source: str) -> bool:
    """`worker-7` beside `worker-3` is a name, where `pre-2020` is a phrase."""
    head = re.match(r"[a-z-]+[-_]", text.lower())
    return bool(head and head[0] in source)


def shape_of(text: str) -> str:
    if HASH.fullmatch(text):
        return "hash"
    if _VERSION.fullmatch(text):
        return f"version {text.count('.')}"
    return "address" if "@" in text else re.sub(r"[^\W_]+", "a", text)[:12]
