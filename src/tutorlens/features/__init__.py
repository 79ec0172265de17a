"""Records in, named columns out. Training and grading share this one path."""
