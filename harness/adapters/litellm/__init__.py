"""A guardrail for the LiteLLM proxy."""
