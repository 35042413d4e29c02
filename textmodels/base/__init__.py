"""What all models share: the estimator, the fit protocol, the epoch loop and checkpoints."""
