"""Reading the report's page in a browser."""

MARKED = """marks => marks.map(mark => {
    const before = document.createRange();
    before.setStart(mark.parentElement, 0);
    before.setEndBefore(mark);
    return [before.toString(), mark.textContent];
})"""


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_text_contents()]


def marked(page):
    """Each highlight in view, as the text before it and its own."""
    return page.locator("mark.chosen:visible").evaluate_all(MARKED)


def unfold(page):
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")


def highlights(page):
    return [text for _, text in marked(page)]


def choose(page, words):
    page.locator(".answer:visible .claim").get_by_text(words, exact=True).first.click()


def listed(page):
    return texts(page, "#list .what b")


def is_in_view(element):
    """Nothing covers its first line, and neither the page nor a box has scrolled it away."""
    return element.evaluate(
        """element => {
            const box = element.getClientRects()[0];
            return element.contains(document.elementFromPoint(box.x + 2, box.y + box.height / 2));
        }"""
    )
