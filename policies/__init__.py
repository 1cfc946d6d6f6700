"""What to enforce: the typed policy, its YAML file and the prompt contract."""
