"""Guardrails that stop an LLM agent from reporting what never happened."""
