"""The one error that loading a policy raises."""


class PolicyError(ValueError):
    """A policy that cannot be used. `file` and `line` are None where there is none, as for a mapping."""

    def __init__(self, problem: str, fix: str = "", file: str | None = None, line: int | None = None) -> None:
        super().__init__(problem, fix, file, line)
        self.problem = problem
        self.fix = fix
        self.file = file
        self.line = line

    def __str__(self) -> str:
        return f"{place(self.file, self.line)}: {self.problem}. {self.fix}".rstrip()


def place(file: str | None, line: int | None) -> str:
    if file is None:
        return "policy"
    return file if line is None else f"{file}:{line}"
