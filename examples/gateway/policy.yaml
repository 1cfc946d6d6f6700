# One policy for every model behind the gateway. config.example.yaml shows all the keys.
verify:
  withheld_text: Sorry, I could not verify that answer, so I am not giving it.

models:
  - match: [qwen, deepseek]
    tool_loop_guardrails: {hard_stop_enabled: true}
