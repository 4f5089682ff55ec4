"""Requests to other machines, under the network rules."""
