"""Offers the classifier that has learned from the files of public repositories."""
