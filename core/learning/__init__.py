"""Arrays to learn from: the outcome, and the attributes that may explain it."""
