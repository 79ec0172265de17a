"""Hugging Face encoders, fine-tuned in PyTorch and run in ONNX Runtime."""
