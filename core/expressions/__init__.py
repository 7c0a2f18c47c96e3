"""Checks expressions and compiles them to SQL."""
