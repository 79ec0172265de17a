"""Fine-tune Hugging Face encoders with PyTorch, and export them to ONNX."""
