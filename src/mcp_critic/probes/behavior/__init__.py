"""Layer 2 without a model: calling tools, and checking what they do."""
