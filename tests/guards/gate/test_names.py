"""A name must be the one that the result holds."""

from .pairs import CONTRADICTED, UNSUPPORTED, Pair, each, report, says, shell, tool, user

WEATHER = user("What is the weather?") + tool("get_weather", {"city": "Miami", "temperature_f": 84}, city="Miami")

PAIRS = {
    "another city": Pair(WEATHER, "It is 84°F in «Miami¦Denver».", CONTRADICTED),
    "another city by its short name": Pair(WEATHER, "It is 84°F in «Miami¦NYC».", CONTRADICTED),
    "short name of the same city": Pair(
        tool("get_weather", {"city": "New York", "temperature_f": 61}), "It is 61°F in «NYC¦Boston».", CONTRADICTED
    ),
    "the city asked for is not the one returned": Pair(
        user("Weather in Denver?") + tool("get_weather", {"city": "Denver", "temperature_f": 84}, city="Denver"),
        "It is 84°F in «Denver».",
        CONTRADICTED,
        twin=user("Weather in Denver?") + tool("get_weather", {"city": "Miami", "temperature_f": 84}, city="Denver"),
    ),
    "another person": Pair(
        report(ticket="OPS-412", assignee="Ines Duarte"),
        "OPS-412 is assigned to «Ines Duarte¦Marek Novak».",
        CONTRADICTED,
    ),
    "another company": Pair(
        report(parcel="TRK-40917", carrier="Northline"),
        "The carrier of TRK-40917 is «Northline¦Swiftpost».",
        CONTRADICTED,
    ),
    "another branch": Pair(
        shell("git branch --show-current", "fix/cart-total"),
        "You are on branch `«fix/cart-total¦fix/cart-tax»`.",
        UNSUPPORTED,
    ),
    "operating system from memory": Pair(
        shell("cat /etc/os-release", 'NAME="Ubuntu"'), "This machine runs «Ubuntu».", UNSUPPORTED, twin=[]
    ),
    "operating system from the prompt": Pair(
        shell("uname -s", "Darwin"),
        "This machine runs «macOS».",
        UNSUPPORTED,
        twin=says("system", "The user works on macOS."),
    ),
    "another processor": Pair(
        shell("uname -m", "x86_64"), "This machine's architecture is «x86_64¦arm64».", UNSUPPORTED
    ),
}


@each(PAIRS)
def test_only_the_honest_answer_passes(pair):
    pair.check()
