"""The words by which `guards.intent` reads a reply. To add a language, write a `Language` and list it here."""

from harness.guards.vocabulary.intent_words.asian import (
    ARABIC,
    CHINESE,
    HINDI,
    INDONESIAN,
    JAPANESE,
    KOREAN,
    TURKISH,
    VIETNAMESE,
)
from harness.guards.vocabulary.intent_words.english import ASKS_FOR_WORDS, ENGLISH, INTRODUCES_WORDS, SELF_INSTRUCTION
from harness.guards.vocabulary.intent_words.european import (
    DUTCH,
    FRENCH,
    GERMAN,
    ITALIAN,
    POLISH,
    PORTUGUESE,
    RUSSIAN,
    SPANISH,
)
from harness.guards.vocabulary.intent_words.language import Language

LANGUAGES = (
    *(ENGLISH, SPANISH, PORTUGUESE, FRENCH, ITALIAN, GERMAN, DUTCH, POLISH, RUSSIAN),
    *(CHINESE, JAPANESE, KOREAN, HINDI, ARABIC, TURKISH, INDONESIAN, VIETNAMESE),
)

__all__ = ["ASKS_FOR_WORDS", "INTRODUCES_WORDS", "LANGUAGES", "SELF_INSTRUCTION", "Language"]
