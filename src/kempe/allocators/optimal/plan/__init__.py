"""An allocation of a flow, and the ways from and to an `Assignment`."""
