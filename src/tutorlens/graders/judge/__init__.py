"""A language model on an OpenAI-compatible server, as it is or calibrated to human labels."""
