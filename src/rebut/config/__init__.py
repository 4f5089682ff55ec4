"""Settings and policy, parsed from the text that is given."""
