"""Probes that run the project's code, in the sandbox."""
