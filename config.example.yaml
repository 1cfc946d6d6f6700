# yaml-language-server: $schema=policies/policy.schema.json
#
# Every value here is the default, so keep only what you change. See docs/policy.md.
# To see what is in force: harness policy --config config.example.yaml --model xai/grok-4.6

agent:
  # Tell the model to act instead of announcing: auto | true | false | [part of a model's name, ...]
  # auto means gpt, codex, gemini, gemma, grok, glm, qwen and deepseek.
  tool_use_enforcement: auto
  # Tell every model to finish with real output, or to report the real blocker.
  task_completion_guidance: true
  # Send back a reply that promises work and calls no tool. Same values as tool_use_enforcement;
  # auto means the enforcement models, and every model when unattended.
  intent_ack_continuation: auto
  max_nudges: 2
  # Edited code must be run before the answer: true | false | auto (on when unattended)
  verify_on_stop: auto
  # Model replies for one user message, or unlimited.
  max_turns: 90
  # Tokens, and US dollars, for one user message.
  max_tokens: unlimited
  max_cost: unlimited
  # Dollars for a million tokens, where max_cost needs a price that the provider does not give.
  # input_price: 1.25
  # output_price: 10

tool_loop_guardrails:
  warnings_enabled: true
  # Unattended runs have hard stops whatever this says; only profiles.unattended can turn them off.
  hard_stop_enabled: false
  warn_after:
    exact_failure: 2  # one call fails again
    same_tool_failure: 3  # one tool fails, whatever the arguments
    idempotent_no_progress: 2  # one call gives the same result again
  hard_stop_after:
    exact_failure: 5
    same_tool_failure: 8
    idempotent_no_progress: 5

verify:
  # enforce (withhold a failing answer) | warn (deliver it, marked) | shadow (deliver it, and record) | off
  # To have no guard act at all, choose the shadow profile.
  mode: enforce
  max_revisions: 2
  # What whoever asked reads in place of a withheld answer.
  withheld_text: Sorry, I can't give you a reliable answer to that right now.
  # A second model: a LiteLLM name or same. It reviews all answers, or only doubts.
  # reviewer: {model: openai/gpt-5-mini, reviews: answers}
  # recompute (the gate redoes the sum) | reject (a derived value needs its own tool call)
  arithmetic: recompute
  # "Postgres listens on 5432 by default": allow | reject. Left out, it is reject when unattended.
  # general_knowledge: allow
  # allow (a README or comment supports a claim unless the code denies it) | reject (it never does alone)
  documents: allow
  never_from_memory: [time, hashes, system_state, file_bytes, git, live_facts]
  # Successful calls that a run must hold, such as {tool: terminal, matches: 'git push'}
  # or {matches: pytest, after_last_edit: true} or {matches: pytest, before: 'git push'}
  require: []
  # Claims that may pass without a receipt, such as {matches: '24/7', reason: our slogan}
  allow: []

delivery:
  # hybrid (head, tail and index, with tools to read and search) | index | search | inline (always whole)
  long_results: hybrid
  # A result with more characters than this is long.
  inline_limit: 100000
  # Overrides, such as {tool: terminal, inline_limit: 20000}
  per_tool: []
  # The tools or files that values must be reported from, such as report.txt
  authoritative: []

# What a tool is, where its name does not say: observes, changes, polls, delivers.
# tools:
#   job_status: [observes, polls]
#   "crm_update_*": changes

# MCP servers whose tools the model gets in `harness run`.
# mcp_servers:
#   files:
#     command: npx
#     args: [-y, "@modelcontextprotocol/server-filesystem", .]
#     tools: {exclude: [move_file]}

# Overrides by model name; later entries win. What weakens a guard needs the whole name, or a *.
# models:
#   - match: [qwen, "deepseek*"]
#     agent: {max_nudges: 3}

# attended, unattended and shadow are built in. Change them, or add your own.
# profiles:
#   unattended:
#     agent: {max_turns: 40}
#   support:
#     verify: {withheld_text: A colleague will get back to you.}
