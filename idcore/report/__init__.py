"""The report and the tables that a run exports."""
