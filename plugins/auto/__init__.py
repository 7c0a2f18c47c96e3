"""The default classifier."""
