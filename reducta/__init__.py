"""Reducta turns defect, module and effort data into findings."""
