"""Translations from other agent frameworks onto `Harness`. No rule lives here."""
