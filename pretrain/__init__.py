"""Makes the weights of the pretrained model from generated series. Run `python -m pretrain --help`."""
