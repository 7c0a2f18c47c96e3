"""The engine: syntax tree to checked plan, plan to report."""
