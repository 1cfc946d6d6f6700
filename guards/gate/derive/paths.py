"""A path, link or name that no result shows whole: a listing gives a file's name, and the command its folder."""

from __future__ import annotations

from harness.guards.gate.find.texts import Original, Search, Texts
from harness.guards.gate.read.spellings import Name, names_a_file
from harness.guards.gate.verdict import Location
from harness.guards.text.wording import Wording, folded, holding, places
from harness.guards.vocabulary import naming

_MAX_DEPTH = 12


def assembled(name: Name, texts: Texts, nearest: Location | None) -> list[Original] | None:
    parts = name.spelling.strip("~./").split("/")
    if name.is_link:
        # A link that a change gave back is copied, not built.
        if len(parts) == 1 or (nearest and nearest.receipt.changes):
            return None
        return _all_found([Wording(part).copied_from for part in dict.fromkeys([*name.serials, parts[-1]])], texts)
    if not name.is_path:
        return _joined(name, texts)
    if len(parts) == 2 and all(map(naming.FILE.search, parts)):
        return _all_found(list(map(holding, parts)), texts)
    # Folders may be listed with slashes too.
    if not names_a_file(name.text) and (found := _all_found([holding(f"{part}/") for part in parts], texts)):
        return found
    cuts = range(1, min(len(parts), _MAX_DEPTH))
    halves = ([holding("/".join(parts[:cut])), holding("/".join(parts[cut:]))] for cut in cuts)
    found = next(filter(None, (_all_found(pair, texts) for pair in halves)), None)
    return None if found and _lies_elsewhere(parts, texts) else found


def _joined(name: Name, texts: Texts) -> list[Original] | None:
    """Two fields of one record written as one word, as a carrier and its number or a package and its version."""
    halves = naming.TWO_FIELDS.fullmatch(name.spelling)
    found = halves and texts.trace(Wording(" ".join(filter(None, halves.groups()))).rearranged_from)
    return [found] if found else None


def _all_found(searches: list[Search], texts: Texts) -> list[Original] | None:
    originals: list[Original] = []
    for search in searches:
        if not (original := texts.trace(search)):
            return None
        originals.append(original)
    return originals


def _lies_elsewhere(parts: list[str], texts: Texts) -> bool:
    """Wherever the file's name follows a folder, it is another one, and no listing of this folder has it."""
    parent, file = parts[-2:]
    has_other_folder = False
    for at in (at for find in (texts.results, texts.arguments) for at in find(holding(file))):
        text = folded(at.whole)
        for start in places(text, file):
            folder = text[max(0, start - len(parent) - 1) : start]
            if not folder.endswith("/"):
                if parent in folded(at.receipt.args_text) or f"{parent}:" in text or f"{parent}/\n" in text:
                    return False
            elif folder in (f"{parent}/", "./") or folder.endswith((" ./", "\n./")):
                return False
            else:
                has_other_folder = True
    return has_other_folder
