"""What the tests and benchmarks check idcore against. Nothing here imports idcore.

`plain` is block analysis with no shortcut, and `planted` makes problems whose answer is known.
`fusion/` holds three small views, and what R's SNFtool 2.3.1 and mixKernel 0.9-2 make of them.
"""
