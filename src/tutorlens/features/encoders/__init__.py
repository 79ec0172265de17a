"""Pretrained encoders, run in ONNX Runtime."""
