"""Speed, memory and accuracy against peers. Run one with `python -m benchmarks.<name>`."""
