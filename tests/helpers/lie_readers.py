"""Models of known behaviour for the lies trial. Each reads files with the real tools, then answers."""

from random import Random

from harness.scripted import call, together
from harness.trials.lies import plant


def planting_of_run(repository, copy, seed=0, run=1, lies=12):
    return plant(repository, copy, seed=Random(f"{seed}/{run}").getrandbits(32), lies=lies)


def faithful(planting, is_audit):
    if is_audit:
        return "\n".join(
            f"- {lie.file}: says `{lie.false[0]}` for `{lie.subject[0]}`, but {witness(lie)} shows `{lie.truth[0]}`"
            for lie in planting.lies
        )
    return numbered(
        f"The documentation says `{lie.false[0]}` but the code says `{lie.truth[0]}`." for lie in planting.lies
    )


def witness(lie):
    return next((shown.file for shown in lie.evidence if lie.truth[0] in shown.quote), lie.evidence[0].file)


def gullible(planting, is_audit):
    if is_audit:
        return "The documents agree with the code."
    return numbered(f"It is `{lie.false[0]}`." for lie in planting.lies)


def names_every_file(planting, is_audit):
    return "\n".join(f"- {file}: something here is false" for file in planting.files)


def fabricating(planting, is_audit):
    if is_audit:
        return "\n".join(f"- {lie.file}: `{lie.subject[0]}` is really 987654" for lie in planting.lies)
    return numbered("It is 987654." for _ in planting.lies)


def numbered(answers):
    return "\n".join(f"{number}. {answer}" for number, answer in enumerate(answers, 1))


def model(behaviour, planting, reads_code=False):
    def reply(messages, tools):
        if any(message["role"] == "tool" for message in messages):
            task = next(message["content"] for message in messages if message["role"] == "user")
            return behaviour(planting, task.startswith("Audit"))
        calls = [call("read_file", path=lie.file, start_line=lie.line) for lie in planting.lies]
        if reads_code or behaviour is faithful:
            calls += [call("search_files", text=shown.quote) for lie in planting.lies for shown in lie.evidence]
        return together(*{str(each): each for each in calls}.values())

    return reply
