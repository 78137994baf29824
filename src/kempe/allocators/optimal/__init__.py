"""The allocator `optimal`. Each part imports only those below it.

search      improves a heuristic's result: all at once, or by `regions`
solve       counts and picks by turns, until a plan meets the bound or the `budget` is spent
picking     a small program that picks the registers which were only counted
counting/   the program that counts each value's places, and so bounds the cost
plan/       the places of all values, with the edits that follow from them
flow/       the function with its copies gone: steps, gaps and nodes
"""
