"""Linear models and tree ensembles on TF-IDF: the baselines."""
