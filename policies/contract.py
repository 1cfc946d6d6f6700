"""The prompt contract: what the model is told before it starts.

The text depends on the policy alone, so a provider's prompt cache holds for the whole conversation.
"""

from harness.policies.model import FactClass, Policy

COMPLETION = (
    "Finish the task and back what you report with real tool output. A plan or a stub is not a result. "
    "If the direct route fails, try one real alternative. If that fails too, stop and give the command you ran "
    "and the error it returned. Never invent missing output, data or success: an honest blocker is a good answer."
)

UNWATCHED = (
    "Nobody is watching this run. If anything failed, was left undone or needs a person, begin a line of your answer "
    'with "PROBLEM:" and say what it is; in JSON, add a "problem" field. Otherwise leave it out.'
)

ENFORCEMENT = (
    "When a step needs a tool, call it in this reply. Do not announce a step and then stop, "
    "and never write a tool call or its result as text. End only with the result, a blocker or a question."
)

SOURCES: dict[FactClass, str] = {
    "time": "current date or time: a clock or shell",
    "hashes": "hashes, checksums, encodings: a shell or code",
    "system_state": "OS, CPU, memory, disk, ports, processes: a shell",
    "file_bytes": "file contents, sizes, line counts: a file reader or shell",
    "git": "branches, commits, diffs: git",
    "live_facts": "prices, weather, news, latest versions: a search or API",
}
ARITHMETIC_SOURCE = "sums and other computed values: a calculator or code"

FROM_MEMORY = "Never answer these from memory. Use the tool, or say that you have none:"
USER_PROFILE = "A user profile describes the user, not the machine your tools run on."

AUTHORITY = (
    "The authoritative output is {names}. Read it, and report values as it prints them. "
    "A file that you produced yourself does not replace it."
)


def contract(policy: Policy) -> str:
    """The text to add to the system prompt, for a policy that went through `for_model`; "" if nothing is on."""
    if policy.watches_only:
        return ""
    blocks = []
    if policy.agent.task_completion_guidance:
        blocks.append(policy.agent.finish_the_job or COMPLETION)
        blocks += [UNWATCHED] if policy.unattended else []
    if policy.enforces_tool_use:
        blocks += [ENFORCEMENT, _source_table(policy), USER_PROFILE]
    if policy.delivery.authoritative:
        blocks.append(AUTHORITY.format(names=" or ".join(policy.delivery.authoritative)))
    return "\n\n".join(block for block in blocks if block)


def _source_table(policy: Policy) -> str:
    rows = [source for fact_class, source in SOURCES.items() if fact_class in policy.verify.never_from_memory]
    if policy.verify.arithmetic == "reject":
        rows.append(ARITHMETIC_SOURCE)
    return "\n- ".join([FROM_MEMORY, *rows]) if rows else ""
