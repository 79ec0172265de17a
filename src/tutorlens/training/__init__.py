"""Recipes, folds, augmentation, fitting, cross-validation and reproduction."""
