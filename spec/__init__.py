"""The spec language: text to syntax tree, diagnostics and the formatter."""
