"""Example plugins for Reducta."""
