"""The judge of rollouts. `evidence` and `verdict` are pure, so that a simulation can drive them."""
