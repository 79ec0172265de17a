"""Load recipes, then train, cross-validate and reproduce with any kind of grader."""
