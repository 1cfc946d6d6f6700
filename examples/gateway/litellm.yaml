# `make gateway` starts the LiteLLM proxy with this file. It takes the providers' keys from the usual variables.
model_list:
  - model_name: "claude-*"
    litellm_params: {model: "anthropic/claude-*"}
  - model_name: "*"
    litellm_params: {model: "openai/*"}

general_settings:
  master_key: os.environ/LITELLM_MASTER_KEY

guardrails:
  - guardrail_name: receipts
    litellm_params:
      guardrail: harness.adapters.litellm.ReceiptGuardrail
      mode: [pre_call, post_call]
      default_on: true
      policy: policy.yaml
      ledger: os.environ/HARNESS_LEDGER
      # By a key's alias, and by a team's alias or id.
      key_profiles: {nightly: unattended}
      team_profiles: {newcomers: shadow}
