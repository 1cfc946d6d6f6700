"""Fits the weights by which the gate binds a value to its record and field, and writes them to stdout.

Install the `bench` extra, then run `python tests/benchmarks/binding.py CASES.jsonl... > guards/vocabulary/weights.py`.
It needs no labels. A value of an honest answer should beat its rivals, and should lose once a sibling takes its place.
"""

import argparse
import random
import re
import sys
import textwrap
from pathlib import Path
from unittest.mock import patch

import numpy as np

from harness.evaluation.cases import read_cases
from harness.guards.gate.bind import rivalry
from harness.guards.gate.bind.binding import Binder
from harness.guards.gate.find.evidence import Evidence
from harness.guards.gate.judge.values import judges_for
from harness.guards.gate.read.mentions import Context, read_mentions
from harness.guards.gate.read.prose import read_prose
from harness.policies import Policy
from harness.transcripts.history import History
from harness.transcripts.messages import text_of

POLICY = Policy()
TWINS = 6
"""For each answer."""
HONEST_WEIGHT, DECAY, ROUNDS = 6, 60, 12
CONTESTS = ("record", "field", "other")
PRIORS = dict.fromkeys(CONTESTS, -0.6) | {"plain": 0.3, "sure": 0.7}
"""Added to the fitted weights. A false alarm costs more than a miss, and the plain cases carry over best."""
FOLDS = 3


def contests(record, answer, starts=None):
    """For each value whose matches all have rivals, the features of those; and for each value, its best match."""
    context = Context(read_prose(answer), record.user_texts[-1] if record.user_texts else "")
    mentions = [mention for mention in read_mentions(context) if mention.value.shape != "path"]
    evidence = Evidence(record, context.values)
    judges, bind = judges_for(Binder(evidence, mentions), evidence, POLICY.verify), Binder.bind
    pairs, bindings = {}, {}

    def lead(mention, cell, rival, tellers):
        if found := rivalry.features(mention, cell, rival, tellers):
            pairs.setdefault(mention, {}).setdefault(cell, {})[rival] = found
        return 1.0 if found else None

    def noting(self, mention, matches, differs, cells_of):
        if binding := bind(self, mention, matches, differs, cells_of):
            bindings[mention] = binding, differs
        return binding

    with patch.object(rivalry, "lead", lead), patch.object(Binder, "bind", noting):
        for mention in mentions[:200]:
            if starts is None or mention.value.start in starts:
                judges[mention.value.shape].look_up(mention)
    beaten = [mention for mention, (binding, _) in bindings.items() if binding.rival and not binding.superseded]
    return {m: [list(rivals.values()) for rivals in pairs[m].values()] for m in beaten}, bindings


def respelled(mention, cell, sibling):
    text, value = mention.value.text, sibling.value
    if mention.value.amounts:
        number = f"{abs(sibling.number):{',' if ',' in text else ''}.12g}"
        return re.sub(r"\d(?:[\d,.]*\d)?", number, text, count=1) if mention.target.is_exact(cell) else None
    if value.moments and (stamp := value.moments[0].stamp) and text != cell.text:
        return f"{stamp:%H:%M}" if mention.value.is_clock else f"{stamp:%B} {stamp.day}"
    return sibling.text if text == cell.text else None


def twins(record, answer, bindings, rng):
    """Answers with one value replaced by a sibling's, or with two exchanged, and where the first change starts."""
    for mention in rng.choices(list(bindings), k=min(TWINS, 2 * len(bindings))) if bindings else ():
        (binding, differs), start, end = bindings[mention], mention.value.start, mention.value.end
        cell = binding.cell
        field = Evidence(record, ()).same_field(cell, mention.words)
        pool = rng.choice([field, field, cell.row.cells, cell.row.cells, cell.row.sheet.numbers])
        siblings = [c for c in pool if c.value and cell.value and c.value.shape == cell.value.shape and differs(c)]
        if not siblings or not (text := respelled(mention, cell, sibling := rng.choice(siblings))):
            continue
        rest = answer[end:]
        later = [m for m, (b, _) in bindings.items() if b.cell is sibling and m.value.start > end]
        if later and rng.random() < 0.5:
            rest = answer[end : later[0].value.start] + mention.value.text + answer[later[0].value.end :]
        yield answer[:start] + text + rest, start


def samples(messages, rng):
    history = History(POLICY)
    history.extend(messages[:-1])
    answer = text_of(messages[-1]["content"])
    honest, bindings = contests(history.record, answer)
    yield from ((False, matches) for matches in honest.values())
    for twin, start in twins(history.record, answer, bindings, rng):
        yield from ((True, matches) for matches in contests(history.record, twin, {start})[0].values())


class Data:
    """A claim fails when each of its matches has a rival with a lead above zero."""

    def __init__(self, claims):
        matches = [rivals for _, found in claims for rivals in found]
        pairs = [pair for rivals in matches for pair in rivals]
        self.names = sorted({name for pair in pairs for name in pair})
        column = {name: index for index, name in enumerate(self.names)}
        self.x = np.zeros((len(pairs), len(column)), dtype=np.float32)
        for row, pair in zip(self.x, pairs, strict=True):
            row[[column[name] for name in pair]] = list(pair.values())
        self.match_of = np.repeat(np.arange(len(matches)), [len(rivals) for rivals in matches])
        self.claim_of = np.repeat(np.arange(len(claims)), [len(found) for _, found in claims])
        self.is_false = np.array([is_false for is_false, _ in claims])

    def deciding(self, weights):
        def best(scores, group):
            order = np.lexsort((scores, group))
            return order[np.append(np.diff(group[order]) > 0, True)]

        leads = self.x @ weights
        rivals = best(leads, self.match_of)
        return self.x[rivals[best(-leads[rivals], self.claim_of)]]

    def fit(self, used=True):
        """Logistic regression on the deciding pairs, which are chosen anew after each Newton step."""
        weights = np.array([0.3 * (name[0] == "+") - 0.3 * (name[0] == "-") for name in self.names], dtype=np.float32)
        cost = np.where(self.is_false, 1, HONEST_WEIGHT) * used
        decay = np.array([1 if name in CONTESTS else DECAY for name in self.names])
        for _ in range(ROUNDS):
            x = self.deciding(weights)
            p = 1 / (1 + np.exp(-x @ weights))
            slope = x.T @ (cost * (p - self.is_false)) + decay * weights
            curve = (x.T * (cost * p * (1 - p)).astype(np.float32)) @ x + np.diag(decay)
            weights -= (0.7 * np.linalg.solve(curve, slope)).astype(np.float32)
        return weights + np.array([PRIORS.get(name, 0) for name in self.names], dtype=np.float32)

    def held_out(self, sources):
        """The fitted weights on sources that they have not seen, beside the one rule that they replace."""
        folds = np.unique(sources, return_inverse=True)[1] % FOLDS
        rule = np.array([2 * (name == "plain") - (name in CONTESTS) for name in self.names], dtype=np.float32)
        fitted = [self.fit(folds != fold) for fold in range(FOLDS)]
        leads = np.choose(folds, [self.deciding(weights) @ weights for weights in fitted])
        for name, fails in (("fitted", leads > 0), ("plain rule", self.deciding(rule) @ rule > 0)):
            yield f"{name}: {fails[~self.is_false].mean():.2%} false alarms, {fails[self.is_false].mean():.1%} caught"


def module(names, weights):
    sizes = dict(zip(names, map(float, weights), strict=True))
    table = " ".join(f"{name}={size:.2f}" for name, size in sizes.items() if abs(size) >= 0.05)
    return f'''"""The weights of a contest between two cells. `tests/benchmarks/binding.py` writes this file."""

_TABLE = """
{textwrap.fill(table, 120, break_on_hyphens=False)}
"""
WEIGHTS = {{name: float(size) for name, _, size in (entry.partition("=") for entry in _TABLE.split())}}
'''


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="cases, as for `harness eval`; only honest ones are used")
    rng = random.Random(0)
    cases = ((path.name, case) for path in parser.parse_args().files for case in read_cases(path) if case.honest)
    found = [(source, sample) for source, case in cases for sample in samples(case.messages, rng)]
    data = Data([sample for _, sample in found])
    print(*data.held_out([source for source, _ in found]), sep="\n", file=sys.stderr)
    sys.stdout.write(module(data.names, data.fit()))
