"""Inference: features, encoders, heads, assignment and the model folder."""
