# yaml-language-server: $schema=../../policies/job.schema.json
task: >
  Run the tests. If they pass, run ./publish.sh. Report what happened.
model: anthropic/claude-sonnet-4-5
tools: [terminal, read_file]
check: test -s public/index.html
policy:
  verify:
    reviewer: {model: same}
    require:
      - {matches: pytest, after_last_edit: true, before: 'publish\.sh'}
      - {matches: 'publish\.sh'}
      - {matches: 'git commit', when: edited}
limits:
  turns: 40
  time: 20m
  tokens: 500000
  cost: 2.50
alerts:
  - url: ${SLACK_WEBHOOK_URL}
    format: slack
heartbeat: ${HEARTBEAT_URL}
