"""What changed between two reports, itself as a report."""
