"""Runs that nobody watches: the job `file`, the overlap `lock`, `alerts`, and the `runner` that joins them."""
