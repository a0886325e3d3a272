"""Eye-tracker files, fixation windows and saliency maps."""
