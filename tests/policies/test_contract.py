from harness.policies import load_policy
from harness.policies.contract import contract


def written(model, source=None):
    return contract(load_policy(source).for_model(model))


def test_every_model_gets_the_completion_block_and_some_get_more():
    claude, grok = written("claude"), written("grok")
    assert "one real alternative" in claude and "from memory" not in claude
    assert grok.startswith(claude) and "from memory" in grok and "describes the user" in grok


def test_the_contract_stays_short():
    assert len(written("claude")) < 80 * 4
    assert len(written("grok", {"verify": {"arithmetic": "reject"}})) < 300 * 4


def test_nothing_on_means_no_text():
    assert written("grok", {"agent": {"task_completion_guidance": False, "tool_use_enforcement": False}}) == ""


def test_finish_the_job_replaces_only_the_completion_block():
    assert written("grok", {"finish_the_job": "Ship it.\n"}) == written("grok").replace(written("claude"), "Ship it.")


def test_the_table_follows_the_policy_but_not_its_order():
    text = written("grok", {"never_from_memory": ["git", "time"]})
    assert text == written("grok", {"never_from_memory": ["time", "git"]})
    assert "commits" in text and "checksums" not in text and "calculator" not in text
    assert "calculator" in written("grok", {"verify": {"arithmetic": "reject"}})
    assert "from memory" not in written("grok", {"never_from_memory": []})
