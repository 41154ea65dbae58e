"""Makes the weights of the pretrained networks from generated series. Run `python -m pretrain --help`."""
