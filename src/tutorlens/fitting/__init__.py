"""What the kinds of grader share when they learn: recipe keys, folds, labels, augmentation and calibration."""
