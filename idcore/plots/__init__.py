"""Plotly figures made from results."""
