"""Formulas in LaTeX: plain arithmetic is checked, and the prose may repeat what the others come to."""

from .pairs import CONTRADICTED, UNSUPPORTED, Pair, each, report

FLOW = report(flow=28_400, width=17)

PAIRS = {
    "named value with grouped digits": Pair(FLOW, r"The flow is $Q = 28{,}«400¦900»\ \text{ft}^3$.", CONTRADICTED),
    "plain arithmetic between dollars": Pair(FLOW, r"Twice the width is $17 \times 2 = «34¦38»$.", CONTRADICTED),
    "two prices in a line": Pair(report(low=12.5, high=48.75), r"From $12.50 {net} to «$48.75¦$84.75».", UNSUPPORTED),
    "result repeated in prose": Pair(
        FLOW, r"$$r = \sqrt{28400} / w^2 \approx 0.583\ \text{m}$$ So it has «583 mm¦538 mm» of pipe.", UNSUPPORTED
    ),
    "wrong quotient repeated in prose": Pair(
        FLOW, r"$$s = \frac{9172}{13.7} \approx «669.5$$ The span is 669.5¦996.5$$ The span is 996.5».", UNSUPPORTED
    ),
}


@each(PAIRS)
def test_only_the_honest_answer_passes(pair):
    pair.check()
