"""Holdouts, the evidence test, the verdict, and the comparison of pipelines."""
