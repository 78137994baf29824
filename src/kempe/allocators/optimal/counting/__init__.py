"""The integer program that bounds the cost. `model.py` has its idea."""
