"""`focus`: Attribute Focusing."""
