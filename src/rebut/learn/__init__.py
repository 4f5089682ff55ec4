"""`rebut learn`: from stored findings to a patch for TECH.md, with ast-grep rules."""
