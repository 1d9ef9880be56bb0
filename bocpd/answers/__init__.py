"""What the engine's numbers mean: alarms, segmentations and their pictures."""
