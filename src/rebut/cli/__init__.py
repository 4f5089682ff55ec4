"""The command line: parse, call a flow, show. One file per verb."""
