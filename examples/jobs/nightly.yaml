# yaml-language-server: $schema=../../policies/job.schema.json
task: >
  Run the tests. If they pass, run ./publish.sh. Report what happened.
model: anthropic/claude-sonnet-4-5
tools: [terminal, read_file]
policy:
  verify:
    require:
      - {matches: pytest, after_last_edit: true}
      - {tool: terminal, matches: 'publish\.sh'}
limits:
  turns: 40
  time: 20m
  tokens: 500000
  cost: 2.50
alerts:
  - url: ${SLACK_WEBHOOK_URL}
    format: slack
heartbeat: ${HEARTBEAT_URL}
