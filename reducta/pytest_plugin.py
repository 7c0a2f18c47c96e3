"""Collects specs, and makes each `expect` a test."""
