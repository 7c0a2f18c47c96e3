"""The analysis `untested`, which looks up files or changed lines in a coverage report."""
